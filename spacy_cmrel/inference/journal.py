"""The completed batches of an extraction job, stored next to its output until that is written."""

import os
import zlib
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from ..storage.atomic import PRIVATE_FILE_MODE
from ..storage.locks import get_sibling_path


def get_journal_path(output_path: Path) -> Path:
    """Return the path of the journal for output_path."""
    return get_sibling_path(output_path.resolve(), "journal")


class Journal:
    """An append-only file: a line with the job's fingerprint, then one entry for each batch.

    An entry is a line with a byte count and a CRC-32, followed by that many bytes of JSON lines.
    A truncated or corrupt entry ends the journal.

    fingerprint: a digest of everything that the predictions depend on.
    """

    def __init__(self, output_path: Path, fingerprint: str) -> None:
        self.path = get_journal_path(output_path)
        self.header = f"{fingerprint}\n".encode()

    def create(self) -> None:
        """Replace any existing journal by an empty one that only its owner can read."""
        self.path.unlink(missing_ok=True)
        self.path.touch(PRIVATE_FILE_MODE, exist_ok=False)
        self.path.write_bytes(self.header)

    def recover(self) -> int:
        """Truncate the journal after its last valid entry, and return the entry count.

        Create it if it does not exist. Raise InputError if it has another fingerprint.
        """
        if not self.path.exists() or self.path.stat().st_size < len(self.header):
            self.create()
        with self.path.open("r+b") as file:
            if file.readline() != self.header:
                raise InputError(
                    f"{self.path}: the interrupted run had another model, input or option. "
                    "Restore them, or start again without resuming."
                )
            entry_count, size = 0, len(self.header)
            for lines in self.iter_entries():
                entry_count += 1
                size += len(_format_entry_header(lines)) + len(lines)
            file.truncate(size)
        return entry_count

    def append(self, lines: bytes) -> None:
        """Add an entry with one batch's JSON lines, and flush it to disk."""
        with self.path.open("r+b") as file:  # "ab" would recreate a deleted journal, as 0644
            file.seek(0, os.SEEK_END)
            file.write(_format_entry_header(lines) + lines)
            file.flush()
            os.fsync(file.fileno())

    def iter_entries(self) -> Iterator[bytes]:
        """Yield the JSON lines of each valid entry."""
        with self.path.open("rb") as file:
            file.readline()
            while (size := (entry_header := file.readline(32)).partition(b" ")[0]).isdigit():
                lines = file.read(min(int(size), os.fstat(file.fileno()).st_size))
                if entry_header != _format_entry_header(lines):
                    return
                yield lines


def _format_entry_header(lines: bytes) -> bytes:
    return b"%d %08x\n" % (len(lines), zlib.crc32(lines))
