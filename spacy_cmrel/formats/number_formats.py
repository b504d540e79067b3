"""Rendering a worksheet's number as its number format shows it: 007, ZY000042, 5%."""

import re
from decimal import ROUND_HALF_UP, Decimal
from functools import cache

_TOKEN = re.compile(r'"([^"]*)"|\\(.)|[_*].|\[[^\]]*\]|(.)', re.DOTALL)
_UNSUPPORTED = set(",/?@EeGg")  # grouping, fractions, text, exponents and General
_MAX_EXPONENT = 20


@cache
def _parse_format(number_format: str) -> list[tuple[str, bool]]:
    """Return each token of the section for positive numbers, and whether it is a literal."""
    tokens = []
    for match in _TOKEN.finditer(number_format):
        if match[3] == ";":
            break
        if match[3] in _UNSUPPORTED:
            return []
        if text := match[1] or match[2] or match[3]:
            tokens.append((text, not match[3] or text not in "0#.%"))
    return tokens


def format_number(number: Decimal, number_format: str) -> str:
    """Return number as number_format shows it, or plainly if that would group or drop digits."""
    tokens = _parse_format(number_format)
    pattern = "".join(text for text, is_literal in tokens if not is_literal)
    integer_pattern, _, fraction_pattern = pattern.replace("%", "").partition(".")
    if abs(number.adjusted()) > _MAX_EXPONENT:
        return f"{float(number):.15g}"
    if not integer_pattern or number < 0:
        return str(int(number)) if number == int(number) else f"{float(number):.15g}"
    scaled = number.scaleb(2 * pattern.count("%") + len(fraction_pattern))
    digits = str(int(scaled.to_integral_value(ROUND_HALF_UP)))
    placeholders = integer_pattern + fraction_pattern
    digits = digits.zfill(max(len(placeholders.lstrip("#")), len(fraction_pattern)))
    # Digits fill the placeholders from the right, and the first placeholder takes any surplus.
    surplus = max(len(digits) - len(placeholders), 0) + 1
    slots = [""] * (len(placeholders) - len(digits)) + [digits[:surplus], *digits[surplus:]]
    for index in reversed(range(len(integer_pattern), len(slots))):
        if (placeholders[index], slots[index]) != ("#", "0"):
            break
        slots[index] = ""
    remaining = iter(slots)
    return "".join(
        text if is_literal or text in ".%" else next(remaining, "") for text, is_literal in tokens
    ).strip()
