"""A validated snapshot of an extraction job's input."""

import hashlib
import pickle
from collections.abc import Iterator
from typing import IO

from ..annotations.record import Record
from ..console.log import logger
from ..console.progress import track_progress
from ..errors import InputError
from ..formats.inputs import Inputs

MAX_LOGGED_ERRORS = 20  # when no record is valid, most errors have the same cause


class InputSpool:
    """Reads all the input into a temporary file, so that errors are reported before prediction.

    Each input is parsed once, may be a pipe, and may change afterwards without affecting the job.
    Raise InputError if there are errors and no valid record.

    file: an empty binary file that no other process can open.
    """

    def __init__(self, inputs: Inputs, file: IO[bytes]) -> None:
        self.document_count = self.character_count = self.error_count = 0
        self._file, self._hash = file, hashlib.sha256()
        self._pending_errors: list[Exception] = []
        missing_fields = set(inputs.keep)
        for record in track_progress(inputs.read(self._handle_error), "Reading", unit="doc"):
            self._append(record)
            fields = record.passthrough_fields
            missing_fields = {name for name in missing_fields if fields.get(name) is None}
        if self._pending_errors:
            first_error = self._pending_errors.pop(0)
            del self._pending_errors[MAX_LOGGED_ERRORS:]
            self._log_pending_errors()
            raise first_error
        if missing_fields and self.document_count:
            raise InputError(f"Cannot keep the field {min(missing_fields)!r}: no input has it.")

    @property
    def digest(self) -> str:
        """The SHA-256 of the records, in hexadecimal."""
        return self._hash.hexdigest()

    def iter_records(self) -> Iterator[Record]:
        """Yield the records, in input order."""
        self._file.seek(0)
        for _ in range(self.document_count):
            yield pickle.load(self._file)

    def _append(self, record: Record) -> None:
        self._log_pending_errors()
        self.document_count += 1
        self.character_count += len(record.text)
        content = (record.id, record.text, record.entities, record.passthrough_fields)
        self._hash.update(repr(content).encode())
        pickle.dump(record, self._file)

    def _handle_error(self, error: Exception) -> None:
        """Defer errors until a record is valid: if none is, the first one is the job's error."""
        self.error_count += 1
        self._pending_errors.append(error)
        if self.document_count:
            self._log_pending_errors()

    def _log_pending_errors(self) -> None:
        for error in self._pending_errors:
            logger.warning(f"Skipped {error}")
        self._pending_errors.clear()
