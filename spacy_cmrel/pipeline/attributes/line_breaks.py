"""Recovers the line breaks that normalization removes."""

from ...text.normalization import NormalizedText


def has_line_break(normalized: NormalizedText, end: int, start: int) -> bool:
    """Return whether a mention that ends at end and one that starts at start are on two lines."""
    source_start, source_end = normalized.map_to_source((end - 1, start + 1))
    return len(normalized.source[source_start:source_end].splitlines()) > 1
