"""Exclusive access to an output path, across processes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import InputError


class OutputLockedError(InputError):
    """Another process is writing the output."""


def get_sibling_path(path: Path, suffix: str) -> Path:
    """Return the hidden path `.NAME.SUFFIX` in the same directory as path."""
    return path.with_name(f".{path.name}.{suffix}")


@contextmanager
def lock_output(path: Path, *, suffix: str = "lock") -> Iterator[None]:
    """Hold an exclusive lock on a file or directory path, which need not exist.

    Raise OutputLockedError at once if it is held already, in this process too. The operating
    system releases the lock of a killed process. The lock file is in path's parent directory,
    which is created if necessary and must be writable.

    suffix: the lock file's suffix. Locks with different suffixes are independent.
    """
    lock_path = get_sibling_path(path.resolve(), suffix)
    lock = FileLock(lock_path, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise OutputLockedError(
            f"{path} is locked: another process is writing it. "
            "Wait for that process to exit, or use another output path."
        ) from None
    try:
        yield
    finally:
        # Unlinking before the release is free of races, since filelock rejects an unlinked inode.
        # Windows cannot unlink an open file, and there filelock unlinks it on release.
        with suppress(OSError):
            lock_path.unlink()
        lock.release()
