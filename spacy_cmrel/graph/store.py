"""Merging triplets into nodes and edges, in a temporary SQLite database so memory stays flat."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache, partial
from itertools import groupby, repeat
from operator import itemgetter
from typing import NamedTuple, Self

from ..annotations.record import UNTYPED, EntityAnnotation, Record
from ..annotations.triplet import PRESENT
from ..formats.sentences import get_sentence
from ..text.normalization import normalize_text
from .abbreviations import Abbreviations
from .aliases import resolve_aliases
from .merging import get_label, group_terms
from .names import get_name_key, has_han_character

# `sense` is the code, except that a name of the user's aliases is one term whatever its codes.
_TABLES = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -16000;  -- in KiB
CREATE TABLE terms (
    id INTEGER PRIMARY KEY, key, sense, code, name, name_key, is_pinned, UNIQUE (key, sense)
);
CREATE TABLE spellings (
    id INTEGER PRIMARY KEY, term INTEGER, key, label, text, count, UNIQUE (term, key, label)
);
CREATE TABLE abbreviations (key, label, term INTEGER, PRIMARY KEY (key, label, term)) WITHOUT ROWID;
CREATE TABLE term_edges (
    id INTEGER PRIMARY KEY, subject INTEGER, predicate, object INTEGER, assertion, count, score,
    evidence, UNIQUE (subject, predicate, object, assertion)
);
CREATE TABLE term_sources (term_edge INTEGER, source, PRIMARY KEY (term_edge, source))
WITHOUT ROWID;
"""
_ADD_TERM = """
INSERT INTO terms (key, sense, code, name, name_key, is_pinned) VALUES (?, ?, ?, ?, ?, ?)
ON CONFLICT DO UPDATE SET code = iif(code = '', excluded.code, code) RETURNING id
"""
_ADD_SPELLING = """
INSERT INTO spellings (term, key, label, text, count) VALUES (?, ?, ?, ?, ?)
ON CONFLICT DO UPDATE SET count = count + excluded.count
"""
_ADD_EDGE = """
INSERT INTO term_edges (subject, predicate, object, assertion, count, score, evidence)
VALUES (?, ?, ?, ?, 1, ?, ?)
ON CONFLICT DO UPDATE SET count = count + 1, score = max(score, excluded.score),
    evidence = iif(excluded.score > score, excluded.evidence, evidence)
RETURNING id
"""
_MERGE_EDGES = """
DROP TABLE IF EXISTS edge_members;
CREATE TABLE edge_members (edge, term_edge, PRIMARY KEY (edge, term_edge)) WITHOUT ROWID;
INSERT INTO edge_members
SELECT min(id) OVER (PARTITION BY s.node, predicate, o.node, assertion), id
FROM term_edges JOIN members AS s ON s.term = subject JOIN members AS o ON o.term = object
WHERE s.node != o.node ORDER BY 1, 2;
"""
# With max() as the only extremum, SQLite takes the bare column `evidence` from its row.
_EDGES = """
SELECT edge, s.node, predicate, o.node, assertion, sum(count), max(score), evidence
FROM edge_members CROSS JOIN term_edges ON id = term_edge
JOIN members AS s ON s.term = subject JOIN members AS o ON o.term = object
GROUP BY edge ORDER BY edge
"""
_SOURCES = """
SELECT DISTINCT source FROM edge_members JOIN term_sources USING (term_edge)
WHERE edge = ? ORDER BY source
"""
_SPELLINGS = """
SELECT node, groups.code, terms.is_pinned, name, spellings.key, text, count
FROM groups JOIN members USING (node) JOIN terms ON terms.id = term JOIN spellings USING (term)
ORDER BY node, spellings.id
"""


class Node(NamedTuple):
    """One concept. aliases are its other names, and code is empty unless a linker set it."""

    id: int
    label: str
    name: str
    aliases: tuple[str, ...] = ()
    code: str = ""


class Edge(NamedTuple):
    """All triplets with one predicate and assertion between two nodes.

    subject, object: node ids.
    mentions, score: the number of those triplets, and their highest score.
    evidence: the sentence of the highest-scoring one, or empty.
    """

    id: int
    subject: int
    predicate: str
    object: int
    assertion: str
    mentions: int
    score: float
    evidence: str

    @property
    def type(self) -> str:
        """Such as NEGATED_临床表现, so that a query for a predicate finds only what is affirmed."""
        prefix = "" if self.assertion == PRESENT else f"{self.assertion.upper()}_"
        return prefix + self.predicate


@lru_cache(maxsize=4096)
def _get_surface_form(text: str) -> str:
    return text if text.isalnum() else normalize_text(text).get_surface_form()


class GraphStore:
    """A graph with one node for each concept. Use it as a context manager.

    aliases: from a synonym to the name of its node. They override all automatic merging.
    evidence: whether to keep each edge's best sentence.
    """

    def __init__(self, aliases: Mapping[str, str] | None = None, *, evidence: bool = False) -> None:
        self.evidence = evidence
        self._pinned_names = resolve_aliases(aliases or {})
        self._is_merged = False
        self._database = sqlite3.connect("")  # on disk, and deleted when it is closed
        self._database.executescript(_TABLES)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._database.close()

    def add(self, records: Iterable[Record], source_ids: Iterator[str] | None = None) -> None:
        """Add the triplets of records.

        source_ids: each triplet's source. Default: its record's id, or else its record's number.
        """
        self._is_merged = False
        for number, record in enumerate(records, 1):
            normalized = normalize_text(record.text) if self.evidence else None
            add_mention = cache(partial(self._add_mention, Abbreviations(record)))
            sources = source_ids or repeat(record.id or str(number))
            for triplet, source in zip(record.triplets, sources, strict=False):
                subject, object_ = add_mention(triplet.subject), add_mention(triplet.object)
                evidence = get_sentence(normalized, triplet.object) if normalized else ""
                row = subject, triplet.predicate, object_, triplet.assertion, triplet.score
                (edge,) = self._database.execute(_ADD_EDGE, (*row, evidence)).fetchone()
                self._database.execute(
                    "INSERT OR IGNORE INTO term_sources VALUES (?, ?)", (edge, source)
                )

    def nodes(self) -> Iterator[Node]:
        """Yield the nodes, by id."""
        self._merge()
        for node, rows in groupby(self._database.execute(_SPELLINGS), itemgetter(0)):
            yield self._build_node(node, list(rows))

    def edges(self) -> Iterator[Edge]:
        """Yield the edges, as first seen. A triplet between names of one node gives no edge."""
        self._merge()
        return map(Edge._make, self._database.execute(_EDGES))

    def sources(self, edge: Edge) -> Iterator[str]:
        """Yield the distinct sources of edge, sorted."""
        return (source for (source,) in self._database.execute(_SOURCES, (edge.id,)))

    def _merge(self) -> None:
        if not self._is_merged:
            group_terms(self._database)
            self._database.executescript(_MERGE_EDGES)
            self._is_merged = True

    def _add_mention(self, abbreviations: Abbreviations, entity: EntityAnnotation) -> int:
        """Count entity, and return the id of its term, which is its long form's if it has one."""
        key, label = get_name_key(entity.text), entity.label or UNTYPED
        long_form = None if key in self._pinned_names else abbreviations.get_long_form(entity)
        referent = long_form or entity
        term = self._add_term(referent._replace(concept=referent.concept or entity.concept))
        execute = self._database.execute
        if long_form:
            text = _get_surface_form(long_form.text)
            execute(_ADD_SPELLING, (term, get_name_key(text), label, text, 0))
            execute("INSERT OR IGNORE INTO abbreviations VALUES (?, ?, ?)", (key, label, term))
        execute(_ADD_SPELLING, (term, key, label, _get_surface_form(entity.text), 1))
        return term

    def _add_term(self, entity: EntityAnnotation) -> int:
        key, concept = get_name_key(entity.text), entity.concept
        code, concept_name = (concept.code, concept.name) if concept else ("", "")
        name_key = get_name_key(concept_name)
        concept_pin = self._pinned_names.get(name_key)
        if pin := self._pinned_names.get(key, concept_pin):
            # An alias may correct a wrong link, so the code counts only if it is the name's own.
            pin_key = get_name_key(pin)
            is_own_code = concept_pin == pin or key == pin_key
            row = pin_key, "", code if is_own_code else "", pin, pin_key, True
        else:
            row = key, code, code, concept_name, name_key, False
        return self._database.execute(_ADD_TERM, row).fetchone()[0]

    def _build_node(self, node: int, rows: list[tuple]) -> Node:
        """Name it by the user's aliases, else its concept, else its commonest Chinese spelling."""
        spellings: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for *_, key, text, count in rows:
            counts[spellings.setdefault(key, text)] += count
        _, code, _, name, *_ = max(rows, key=lambda row: (row[2], bool(row[3])))
        name = name or max(counts, key=lambda text: (has_han_character(text), counts[text]))
        spellings.pop(get_name_key(name), None)
        return Node(node, get_label(self._database, node), name, tuple(spellings.values()), code)
