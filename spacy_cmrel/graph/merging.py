"""Grouping the terms of a GraphStore into nodes, within its database.

A term is one name with one code or none. A node is a group of terms, and has the id of one of
them. Each step is less certain than the one before, and none joins two codes or two of the user's
names.
"""

import sqlite3
from typing import NamedTuple

from ..annotations.record import UNTYPED
from ..annotations.triplet import PRESENT

SYNONYM_PREDICATE = "同义词"
MIN_SYNONYM_SCORE = 0.7

_RESET = """
DROP TABLE IF EXISTS groups;
DROP TABLE IF EXISTS members;
DROP TABLE IF EXISTS pairs;
CREATE TABLE groups (node INTEGER PRIMARY KEY, code, is_pinned, size, synonym_subject);
CREATE TABLE members (term INTEGER PRIMARY KEY, node INTEGER);
INSERT INTO groups
SELECT id, code, is_pinned, (SELECT count(DISTINCT key) FROM spellings WHERE term = terms.id), 0
FROM terms;
INSERT INTO members SELECT id, id FROM terms;
CREATE INDEX members_by_node ON members (node);
CREATE TABLE pairs (first, second);
"""
_SAME_CODE = """
SELECT first, id FROM (
    SELECT id, first_value(id) OVER (PARTITION BY code ORDER BY id) AS first
    FROM terms WHERE code != ''
) WHERE first != id
"""
# A name with no code joins the one code that has it as a mention or as its standard name.
_SAME_NAME = """
SELECT coded.id, terms.id FROM (
    SELECT key, min(id) AS id FROM (
        SELECT key, id, code FROM terms WHERE code != ''
        UNION ALL SELECT name_key, id, code FROM terms WHERE code != ''
    ) GROUP BY key HAVING count(DISTINCT code) = 1
) AS coded JOIN terms USING (key) WHERE code = ''
"""
# Elsewhere than in its defining document, an abbreviation counts only if it has one meaning.
_SAME_AS_ABBREVIATION = """
SELECT definitions.term, terms.id FROM (
    SELECT key, label, min(term) AS term FROM abbreviations JOIN members USING (term)
    GROUP BY key HAVING count(DISTINCT node) = 1
) AS definitions JOIN terms USING (key)
WHERE EXISTS (SELECT 1 FROM spellings WHERE term = terms.id AND label = definitions.label)
"""
# An object that is the synonym of two nodes is ambiguous, or one of the triplets is wrong. A
# triplet between two nodes that each have another synonym would join two groups of names.
_SYNONYMS = """
WITH confident AS MATERIALIZED (
    SELECT s.node AS subject, o.node AS object, sum(count) AS count, max(score) AS score,
        count(*) OVER (PARTITION BY o.node) AS subject_count
    FROM term_edges JOIN members AS s ON s.term = subject JOIN members AS o ON o.term = object
    WHERE predicate = :predicate AND assertion = :present AND score >= :min_score
        AND s.node != o.node
    GROUP BY s.node, o.node
), with_several AS MATERIALIZED (
    SELECT subject FROM (
        SELECT subject, object FROM confident UNION SELECT object, subject FROM confident
    ) GROUP BY subject HAVING count(*) > 1
)
SELECT subject, object FROM confident
WHERE subject_count = 1 AND NOT (subject IN with_several AND object IN with_several)
ORDER BY count DESC, score DESC, subject, object
"""
_LABEL = """
SELECT label FROM members JOIN spellings USING (term) WHERE node = ?
GROUP BY label ORDER BY label = ?, sum(count) DESC, min(spellings.id) LIMIT 1
"""
_IS_SUBJECT = """
SELECT 1 FROM members AS s JOIN term_edges ON subject = s.term JOIN members AS o ON o.term = object
WHERE s.node = :object AND o.node != :subject LIMIT 1
"""


class _Group(NamedTuple):
    """A node.

    is_pinned: whether the user's aliases name it.
    size: the number of names, summed over its terms.
    synonym_subject: the subject of the synonym triplet that merged it, or 0.
    """

    node: int
    code: str
    is_pinned: bool
    size: int
    synonym_subject: int


def get_label(database: sqlite3.Connection, node: int) -> str:
    """Return the commonest entity type of node, or UNTYPED if no mention has one."""
    return database.execute(_LABEL, (node, UNTYPED)).fetchone()[0]


def group_terms(database: sqlite3.Connection) -> None:
    """Fill the table `members` with each term's node, and `groups` with each node's code."""
    database.executescript(_RESET)
    parameters = {
        "predicate": SYNONYM_PREDICATE,
        "present": PRESENT,
        "min_score": MIN_SYNONYM_SCORE,
    }
    for query in (_SAME_CODE, _SAME_NAME, _SAME_AS_ABBREVIATION, _SYNONYMS):
        # The pairs are stored first, since merging changes the tables that the query reads.
        database.execute("DELETE FROM pairs")
        database.execute(f"INSERT INTO pairs {query}", parameters)
        for terms in database.execute("SELECT * FROM pairs ORDER BY rowid"):
            first, second = (_get_group(database, term) for term in terms)
            if not _are_compatible(first, second):
                continue
            if query is not _SYNONYMS:
                _merge_groups(database, first, second, 0)
            elif _can_merge_synonym(database, first, second, subject_node=terms[0]):
                _merge_groups(database, first, second, terms[0])


def _get_group(database: sqlite3.Connection, term: int) -> _Group:
    query = "SELECT groups.* FROM members JOIN groups USING (node) WHERE term = ?"
    return _Group._make(database.execute(query, (term,)).fetchone())


def _are_compatible(first: _Group, second: _Group) -> bool:
    has_two_codes = first.code and second.code and first.code != second.code
    has_two_pins = first.is_pinned and second.is_pinned
    return first.node != second.node and not has_two_codes and not has_two_pins


def _can_merge_synonym(
    database: sqlite3.Connection, subject: _Group, object_: _Group, *, subject_node: int
) -> bool:
    """Return whether merging cannot chain two concepts through one wrong triplet.

    One side must be a lone name, so two groups of names never join. A node that a triplet has
    merged takes further names only from the same subject, and only names with no triplets of
    their own.
    """
    labels = {get_label(database, group.node) for group in (subject, object_)} - {UNTYPED}
    if len(labels) > 1 or object_.synonym_subject:
        return False
    if not subject.synonym_subject:
        return min(subject.size, object_.size) == 1
    nodes = {"subject": subject.node, "object": object_.node}
    is_leaf = object_.size == 1 and not database.execute(_IS_SUBJECT, nodes).fetchone()
    return is_leaf and subject.synonym_subject == subject_node


def _merge_groups(
    database: sqlite3.Connection, first: _Group, second: _Group, synonym_subject: int
) -> None:
    larger, smaller = (first, second) if first.size >= second.size else (second, first)
    database.execute("UPDATE members SET node = ? WHERE node = ?", (larger.node, smaller.node))
    database.execute("DELETE FROM groups WHERE node = ?", (smaller.node,))
    merged = _Group(
        larger.node,
        first.code or second.code,
        first.is_pinned or second.is_pinned,
        first.size + second.size,
        synonym_subject,
    )
    database.execute("REPLACE INTO groups VALUES (?, ?, ?, ?, ?)", merged)
