"""Writing a file whole or not at all."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]


_drafts: set[Path] = set()


def remove_drafts() -> None:
    """For a process that is about to end without unwinding."""
    for draft in list(_drafts):
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a draft beside `path` that takes its place only once all of it is on disk."""
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as device:  # a pipe or device cannot be replaced
            yield device
        return
    final = Path(path).resolve()
    draft = final.with_name(f".prunus-{secrets.token_hex(6)}.part")
    _drafts.add(draft)
    try:
        with open(draft, "xb") as stream:
            if final.exists():
                shutil.copymode(final, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, final)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        draft.unlink(missing_ok=True)
        _drafts.discard(draft)


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as stream:
        stream.write(text.encode())
