"""Excluding the outputs of earlier jobs from a job's input directories."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ..console.log import logger
from ..formats.inputs import Inputs

MAX_COMPARED_TEXTS = 100
_HEAD_SIZE = 2**24  # in bytes: enough for the longest text
_STRING = rb'"(?:[^"\\]++|\\.)*+"'
# The first bytes of jsonl, csv, entities and neo4j, as only this package writes them.
_OWN_FORMAT = re.compile(
    rb'\{"id": %b, "text": %b, "entities": \[.*?\], "triplets": \[' % (_STRING, _STRING)
    + rb"|\xef\xbb\xbfid,(?:subject,predicate,object,score|text,label,section),assertion,"
    + rb"|id:ID,name,|:START_ID,:END_ID,|edge,source\n"
)
_OTHER_TOOL_KEY = re.compile(rb'"(?:spo_list|relations|predictions)": \[')


def _read_head(path: Path) -> bytes:
    """Return the first line of a CSV or JSON file, or b"". The reader reports an OSError."""
    if path.suffix.lower() not in (".csv", ".json", ".jsonl", ".ndjson"):
        return b""
    try:
        with path.open("rb") as file:
            line = file.readline(_HEAD_SIZE)
            return file.readline(_HEAD_SIZE) if line.strip() == b"[" else line
    except OSError:
        return b""


def _find_copies(candidates: list[Path], sources: Inputs) -> set[Path]:
    """Return the candidates whose first texts are all among the texts of sources."""
    unmatched_texts = {}
    for path in candidates:
        records = islice(Inputs([path]).read(lambda error: None), MAX_COMPARED_TEXTS)
        if texts := {record.text for record in records}:
            unmatched_texts[path] = texts
    missing_texts = set().union(*unmatched_texts.values())
    for record in sources.read(lambda error: None):
        missing_texts.discard(record.text)
    return {path for path, texts in unmatched_texts.items() if texts.isdisjoint(missing_texts)}


def exclude_earlier_outputs(inputs: Inputs) -> Inputs:
    """Return inputs without the files in its directories that an earlier job wrote.

    A file in another tool's format could be a corpus, so it is excluded only if it repeats the
    texts of other inputs. A file that `inputs.paths` names is never excluded, and neither is any
    if all are outputs. Each excluded file is logged.
    """
    named_paths = set(inputs.paths)
    excluded, candidates = set(), set()
    for path in set(inputs.files) - named_paths:
        head = _read_head(path)
        is_brat = path.suffix == ".txt" and path.with_suffix(".ann").exists()
        if _OWN_FORMAT.match(head):
            excluded.add(path)
        elif is_brat or path.suffix == ".spacy" or _OTHER_TOOL_KEY.search(head):
            candidates.add(path)
    # A pipe can be read only once.
    sources = [p for p in inputs.files if p not in excluded and p not in candidates and p.is_file()]
    if candidates and sources:
        excluded |= _find_copies(list(candidates), replace(inputs, paths=sources))
    remaining = [path for path in inputs.files if path not in excluded]
    if not excluded or not remaining:
        return inputs
    for path in sorted(excluded):
        logger.warning(
            f"{path} is an earlier output, so is not read. Name it as an input to read it."
        )
    return replace(inputs, paths=remaining)
