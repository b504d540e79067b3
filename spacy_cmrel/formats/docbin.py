"""Corpora as spaCy's DocBin, with one token a character. spaCy is imported only when needed."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from ..annotations.record import Record
from ..errors import Diagnostics, InputError
from ..storage.json_values import FieldError
from .source import Source

_ZLIB_HEADER = b"\x78\x9c"


def detect(source: Source) -> bool:
    """Return whether the file starts with zlib's header."""
    return source.magic_bytes.startswith(_ZLIB_HEADER)


def read(source: Source) -> Iterator[Record]:
    """Yield the record of each Doc."""
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    from ..tokens.extensions import get_record

    try:
        with source.open() as file:
            docs = DocBin(store_user_data=True).from_bytes(file.read()).get_docs(Vocab())
    except ValueError, KeyError, TypeError, zlib.error:
        raise InputError(f"{source.path}: not a DocBin, or one that is cut off.") from None
    for number, doc in enumerate(docs, 1):
        location = f"{source.path}, document {number}"
        try:
            yield replace(get_record(doc, with_ents=True), source_location=location)
        except FieldError as error:
            source.options.on_error(InputError(f"{location}: {error}."))


def write(records: Iterable[Record], path: Path, diagnostics: Diagnostics) -> None:
    """Write one Doc a record, with its annotations in the Doc's user data."""
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    from ..tokens.extensions import store_record
    from ..tokens.tokenizer import CharTokenizer

    tokenizer, docs = CharTokenizer(Vocab()), DocBin(attrs=["ORTH"], store_user_data=True)
    for record in records:
        doc = tokenizer(record.text)
        store_record(doc, record)
        docs.add(doc)
    docs.to_disk(path)
