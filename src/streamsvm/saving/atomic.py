"""Replace a file all at once, so that a crash or a full disk leaves the earlier one."""

import contextlib
import io
import os
import secrets
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]

UNFINISHED = ".unfinished"
"""The ending of a file that is still being written, or whose writer was killed."""


@contextlib.contextmanager
def replacing(path: PathLike, *, private: bool = False, last: bool = True) -> Iterator[IO[bytes]]:
    """Yield a new file that takes the place of `path`, flushed to disk, if the block succeeds.

    A device or a pipe is written to instead: it must stay what it is. A file that is replaced keeps
    its permissions; a new one that is `private` is for its owner alone. Of several files in
    one folder, the `last` makes all their names durable.
    """
    if Path(path).exists() and not Path(path).is_file():
        yield (whole := io.BytesIO())
        Path(path).write_bytes(whole.getvalue())
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}{UNFINISHED}")
    try:
        with open(draft, "x+b", opener=partial(os.open, mode=0o600 if private else 0o666)) as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)
    if last and os.name == "posix":  # the new name is durable only once its folder is
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
