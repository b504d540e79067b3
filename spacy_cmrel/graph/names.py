"""The key by which two spellings count as one name."""

import re
import unicodedata
from functools import lru_cache

from ..text.normalization import HAN, normalize_text

_HAN_CHARACTER = re.compile(f"[{HAN}]")


@lru_cache(maxsize=4096)
def get_name_key(name: str) -> str:
    """Return name without differences of case, width, whitespace or Roman numeral characters."""
    return "".join(normalize_text(unicodedata.normalize("NFKC", name)).text.split())


def has_han_character(name: str) -> bool:
    """Return whether name contains a Chinese character."""
    return bool(_HAN_CHARACTER.search(name))
