"""The sentence around an entity, as evidence for a reviewer."""

from ..annotations.record import EntityAnnotation
from ..text.normalization import NormalizedText

MAX_SENTENCE_LENGTH = 500


def get_sentence(normalized: NormalizedText, entity: EntityAnnotation) -> str:
    """Return the source sentence that contains entity, on one line; "" if entity is absent.

    A longer sentence is cut to MAX_SENTENCE_LENGTH characters around the entity.
    """
    mention = entity.resolve_offsets(normalized.source)
    if not mention or not (ranges := mention.find_normalized_ranges(normalized)):
        return ""
    entity_start, entity_end = ranges[0]
    start = normalized.get_sentence_range(entity_start)[0]
    end = normalized.get_sentence_range(entity_end - 1)[1]
    start = max(start, min(end - MAX_SENTENCE_LENGTH, entity_start - MAX_SENTENCE_LENGTH // 2))
    source_range = normalized.map_to_source((start, min(end, start + MAX_SENTENCE_LENGTH)))
    return " ".join(normalized.source[slice(*source_range)].split())
