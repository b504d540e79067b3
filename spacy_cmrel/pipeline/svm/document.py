"""A segmented and tagged document, and the candidate pairs of its entities."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ...annotations.record import EntityAnnotation
from ...text.normalization import normalize_text
from .segmenter import Segmenter

_CLAUSE_END = re.compile("[,;:]")


class Mention(NamedTuple):
    """An entity with its position in a TokenizedDocument.

    text: normalized, with no spaces.
    words: the segmentation of its text.
    start, end: offsets in the normalized text.
    """

    entity: EntityAnnotation
    label: str
    text: str
    words: list[str]
    start: int
    end: int
    mention_index: int
    word_index: int
    clause_index: int
    sentence_index: int


class TokenizedDocument:
    """A text's `words`, `tags` and `mentions`. All are empty if it has fewer than two entities."""

    def __init__(
        self, text: str, entities: Sequence[EntityAnnotation], segmenter: Segmenter
    ) -> None:
        """entities: in text order and not overlapping, as in `doc.ents`."""
        normalized = normalize_text(text)
        ranges = [
            (span, entity)
            for entity in entities
            for span in entity.find_normalized_ranges(normalized)
        ]
        spans = [span for span, _ in ranges]
        words = segmenter.tag_words(normalized.text, spans) if len(spans) > 1 else []
        self.words = [word.text for word in words]
        self.tags = [word.tag for word in words]
        word_indices = {word.start: index for index, word in enumerate(words)}
        sentence_ends = normalized.sentence_ends
        clause_ends = sorted(
            {*sentence_ends, *(match.end() for match in _CLAUSE_END.finditer(normalized.text))}
        )
        entity_words = {
            string: segmenter.segment(string)
            for string in {normalized.text[start:end] for start, end in spans}
        }
        self.mentions = [
            Mention(
                entity,
                entity.label,
                "".join(normalized.text[start:end].split()),
                entity_words[normalized.text[start:end]],
                start,
                end,
                index,
                word_indices[start],
                bisect_right(clause_ends, start),
                bisect_right(sentence_ends, start),
            )
            for index, ((start, end), entity) in enumerate(ranges if words else ())
        ]

    @cached_property
    def masked_words(self) -> list[str]:
        """The words, with each entity replaced by `<LABEL>` and each number by `<0>`."""
        words = ["<0>" if word[0].isdigit() else word for word in self.words]
        for mention in self.mentions:
            words[mention.word_index] = f"<{mention.label}>"
        return words

    def iter_pairs(
        self, label_pairs: Collection[tuple[str, str]], max_distance: int, cross_sentences: bool
    ) -> Iterator[Pair]:
        """Yield the pairs whose (subject label, object label) is in label_pairs.

        max_distance: the most characters between the two, which keeps the pair count linear.
        cross_sentences: whether the two may be in different sentences.
        """
        for first in self.mentions:
            for index in range(first.mention_index + 1, len(self.mentions)):
                second = self.mentions[index]
                if second.start - first.end > max_distance:
                    break
                if second.sentence_index != first.sentence_index and not cross_sentences:
                    break
                for subject, object_ in ((first, second), (second, first)):
                    if (subject.label, object_.label) in label_pairs:
                        yield Pair(self, subject, object_, first, second)


class Pair(NamedTuple):
    """Two mentions, both by role and in text order."""

    document: TokenizedDocument
    subject: Mention
    object: Mention
    first: Mention
    second: Mention
