"""Writing a file so that a failure names its cause and leaves the old file whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from manyhead.errors import StorageError


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Names the file and the cause, such as a full disk, when a write in here fails."""
    try:
        yield
    except (OSError, RuntimeError) as error:  # torch reports a failed write as a RuntimeError
        cause = error.__context__ if isinstance(error.__context__, OSError) else error
        if not isinstance(cause, OSError):
            raise
        raise StorageError(
            f"Cannot write {path}: {cause.strerror}. What was saved before stands."
        ) from None


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole and on the disk."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
    finally:
        if partial.is_file():
            partial.unlink()
