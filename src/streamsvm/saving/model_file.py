"""The model file: arrays and versioned JSON in one checksummed zip. Loading runs no code.

The format is described in docs/file-format.md.
"""

import functools
import hashlib
import io
import json
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from streamsvm.errors import InputError
from streamsvm.saving.atomic import PathLike, replacing
from streamsvm.saving.migrations import migrated
from streamsvm.saving.serialiser import Unwritable

FORMAT = "streamsvm"
VERSION = 2

_MANIFEST = "model.json"
_DIGEST = 64  # hexadecimal digits of the SHA-256 that ends the file, as the zip's comment
_CHUNK = 1 << 20
_HEADER = np.lib.format.MAGIC_LEN  # where a .npy file gives the length of its header, in two bytes
_ALTERED = "was altered or damaged after it was saved: its checksum differs"


def write(path: PathLike, kind: str, state: dict[str, Any], *, private: bool = False) -> None:
    """Save a tree of dicts, lists, numbers, text and arrays, atomically."""
    with replacing(path, private=private) as file:
        with zipfile.ZipFile(file, "w") as archive:
            archive.comment = b"0" * _DIGEST

            def store(value: Any) -> Any:
                if callable(value):  # a part that is made only now, to spare memory
                    return value()
                if isinstance(value, np.generic):
                    return value.item()
                if not isinstance(value, np.ndarray):
                    shown = value.name if isinstance(value, Unwritable) else value
                    raise InputError(
                        f"Cannot save {shown!r}: use text, numbers or tuples of them as names."
                    )
                name = f"{len(archive.filelist)}.npy"
                with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, value, (1, 0), allow_pickle=False)
                return {"$array": name}

            manifest = {"format": FORMAT, "version": VERSION, "kind": kind, "state": state}
            archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, default=store))
        file.write(_digest(file))


def read(path: PathLike) -> tuple[str, dict[str, Any]]:
    """Return a file's kind, and its tree in today's format. Raise `ValueError` if unsound."""
    with Path(path).open("rb") as file:
        archive, manifest = _opened(path, file)
        if _digest(file) != file.read():
            raise _damaged(path, _ALTERED)

        def fetch(node: dict[str, Any]) -> Any:
            return _array(archive.read(node["$array"])) if "$array" in node else node

        kind, tree = manifest["kind"], json.loads(archive.read(_MANIFEST), object_hook=fetch)
    return kind, migrated(kind, manifest["version"], tree["state"])


def outline(path: PathLike) -> tuple[str, dict[str, Any]]:
    """Return a file's kind and its tree as written, without reading or checking any array."""
    with Path(path).open("rb") as file:
        _, manifest = _opened(path, file)
    return manifest["kind"], manifest["state"]


def _opened(path: PathLike, file: IO[bytes]) -> tuple[zipfile.ZipFile, dict[str, Any]]:
    """Return a file's archive and its manifest, if this version can read it."""
    if file.read(2) != b"PK":
        raise InputError(f"{path} is not a streamsvm model file.")
    try:
        archive = zipfile.ZipFile(file)
        manifest = json.loads(archive.read(_MANIFEST))
        ours, newer = manifest["format"] == FORMAT, manifest["version"] > VERSION
    except Exception as error:  # zipfile answers damage with many kinds of error
        raise _damaged(path, "is truncated, damaged or not a streamsvm model file") from error
    if not ours:
        raise _damaged(path, _ALTERED)
    if newer:
        raise InputError(
            f"{path} has format version {manifest['version']}, from a newer streamsvm; "
            f"this one reads up to version {VERSION}. Upgrade streamsvm."
        )
    return archive, manifest


def _array(content: bytes) -> NDArray[Any]:
    """Return the array in a .npy file. One of objects, which would need a pickle, is refused."""
    start = _HEADER + 2 + int.from_bytes(content[_HEADER : _HEADER + 2], "little")
    shape, by_columns, dtype = _described(content[_HEADER:start])
    values = np.frombuffer(content, dtype, offset=start).copy()
    return values.reshape(shape, order="F" if by_columns else "C")


@functools.lru_cache(256)
def _described(header: bytes) -> Any:
    """Parsing a header takes longer than reading a small array, and every key has the same ones."""
    return np.lib.format.read_array_header_1_0(io.BytesIO(header))


def _digest(file: IO[bytes]) -> bytes:
    """Hash all but the file's last `_DIGEST` bytes, and stop in front of those."""
    length, digest = file.seek(0, 2) - _DIGEST, hashlib.sha256()
    file.seek(0)
    for start in range(0, length, _CHUNK):
        digest.update(file.read(min(_CHUNK, length - start)))
    file.seek(max(length, 0))
    return digest.hexdigest().encode()


def _damaged(path: PathLike, reason: str) -> ValueError:
    return InputError(f"{path} {reason}. Restore it from a copy.")
