"""Writing a file that holds mail or keys."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from replygate.apps.accounts.actors import RefusedError


@contextmanager
def writing_privately(path: Path) -> Iterator[IO[bytes]]:
    """Only its owner can read it. It takes the place of an earlier file once it is whole and on the disk."""
    if path.exists() and not path.is_file():
        raise RefusedError(f"{path} is not a plain file. Name one, and copy it from there.")
    target = path.resolve()
    partial = target.with_name(f"{target.name}.partial")
    partial.touch(mode=0o600)
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
