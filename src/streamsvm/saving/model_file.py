"""The model file: arrays and versioned JSON in one checksummed zip. Loading runs no code.

The format is described in docs/file-format.md.
"""

import hashlib
import json
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np

from streamsvm.errors import InputError
from streamsvm.saving.atomic import PathLike, replacing
from streamsvm.saving.migrations import migrated
from streamsvm.saving.serialiser import Unwritable

FORMAT = "streamsvm"
VERSION = 2

_MANIFEST = "model.json"
_DIGEST = 64  # hexadecimal digits of the SHA-256 that ends the file, as the zip's comment
_CHUNK = 1 << 20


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
                    np.lib.format.write_array(member, value, allow_pickle=False)
                return {"$array": name}

            manifest = {"format": FORMAT, "version": VERSION, "kind": kind, "state": state}
            archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, default=store))
        file.write(_digest(file))


def read(path: PathLike) -> tuple[str, dict[str, Any]]:
    """Return a file's kind, and its tree in today's format. Raise `ValueError` if unsound."""
    with Path(path).open("rb") as file:
        if file.read(2) != b"PK":
            raise InputError(f"{path} is not a streamsvm model file.")
        try:
            archive = zipfile.ZipFile(file)
            text = archive.read(_MANIFEST)
            manifest = json.loads(text)
            ours, newer = manifest["format"] == FORMAT, manifest["version"] > VERSION
        except Exception as error:  # zipfile answers damage with many kinds of error
            raise _damaged(path, "is truncated, damaged or not a streamsvm model file") from error
        if ours and newer:
            raise InputError(
                f"{path} has format version {manifest['version']}, from a newer streamsvm; "
                f"this one reads up to version {VERSION}. Upgrade streamsvm."
            )
        if not ours or _digest(file) != file.read():
            raise _damaged(path, "was altered or damaged after it was saved: its checksum differs")

        def fetch(node: dict[str, Any]) -> Any:
            if "$array" not in node:
                return node
            with archive.open(node["$array"]) as member:
                return np.lib.format.read_array(member, allow_pickle=False)

        kind, tree = manifest["kind"], json.loads(text, object_hook=fetch)["state"]
    return kind, migrated(kind, manifest["version"], tree)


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
