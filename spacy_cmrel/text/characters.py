"""Mapping each character to the one character that models and rules read in its position."""

import re
import unicodedata
from functools import cache

from opencc import OpenCC

HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
INVISIBLE = "\0"  # replaces control and format characters, and variation selectors
_QUOTES = {"“": '"', "”": '"', "‘": "'", "’": "'"}
# Unicode's Equivalent_Unified_Ideograph property for the CJK Radicals Supplement block, which NFKC
# does not map. PDF fonts return these code points for ordinary characters.
_RADICALS = dict(
    zip(
        (chr(code) for code in range(0x2E81, 0x2EF4) if code != 0x2E9A),
        "厂乛乚乙亻冂𠘨刀刂卜㔾小小兀尣尢𡯂巳幺彑彐忄心扌攵旡日月歺母民氵氺灬爫爫丬牛"
        "犭王𤴔目示礻𥫗糹纟罓罒㓁冗𦉫羊𦍌𦍋耂肀聿肉𦥑艹艹艹虎衤覀西见角𧢲讠贝𧾷车辶辶"
        "辶邑钅長镸长门𨸏阝雨青韦页风飞食𩙿飠饣𩠐马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀龟",
        strict=True,
    )
)
_HAN = re.compile(f"[{HAN}]")
# Simplified text uses GB 2312 and these characters, although OpenCC has a mapping for some.
_SIMPLIFIED_OUTSIDE_GB2312 = "噁瞭"
# The uses of such characters that occur in traditional text only.
_TRADITIONAL_USE = re.compile("[後於菸乾徵噁](?<!魏徵|角徵)(?<!乾(?=[坤隆]))(?<!噁(?!心))")
_CARRIAGE_RETURNS_BEFORE_NEWLINE = re.compile(r"\r(?<!\r\r)\r*+(?=\n)")


@cache
def _load_converter() -> OpenCC:
    return OpenCC("tw2s", include_tofu_risk_dictionaries=False)


def _simplify_character(char: str) -> str:
    is_simplified = char in _SIMPLIFIED_OUTSIDE_GB2312 or char.encode("gb2312", "ignore")
    return char if is_simplified or not _HAN.match(char) else _load_converter().convert(char)


class _TranslationTable(dict[int, str]):
    """A table for `str.translate` that computes each entry on first use."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        if char in "\n\r\v\f\x85\u2028\u2029":
            replacement = "\n"
        elif char.isspace():
            replacement = " "
        elif unicodedata.category(char) in ("Cf", "Cc") or 0xFE00 <= code <= 0xFE0F:
            replacement = INVISIBLE
        else:
            forms = (unicodedata.normalize("NFKC", char).lower(), char.lower(), char)
            form = _QUOTES.get(char) or _RADICALS.get(char) or next(f for f in forms if len(f) == 1)
            replacement = _simplify_character(form)
        self[code] = replacement
        return replacement


_TRANSLATION_TABLE = _TranslationTable()


def normalize_characters(text: str) -> str:
    """Return a string of the length of text, with each character in its canonical form.

    That is lower case, NFKC, straight quotes, simplified characters and ordinary characters for
    radicals. A line break becomes a newline, other whitespace a space, and an invisible
    character INVISIBLE.
    """
    text = _CARRIAGE_RETURNS_BEFORE_NEWLINE.sub(lambda match: " " * len(match[0]), text)
    return _TRADITIONAL_USE.sub(
        lambda match: _load_converter().convert(match[0]), text.translate(_TRANSLATION_TABLE)
    )
