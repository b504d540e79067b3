"""Traditional characters, radicals and line ends in normalized text."""

import pytest

from spacy_cmrel.text.characters import normalize_characters
from spacy_cmrel.text.normalization import normalize_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("否認高血壓，無發熱", "否认高血压,无发热"),
        ("術後乾咳、噁心，體徵見於麻痺", "术后干咳、恶心,体征见于麻痹"),
        ("\u2ee3折", "骨折"),  # CJK Radicals Supplement
        ("未\u2f92\u2f8e尿", "未见血尿"),  # Kangxi Radicals, of which the first is traditional
        ("甲。\r乙。\r\r\n丙。\r\n丁", "甲。\n乙。\n丙。\n丁"),
    ],
)
def test_variant_characters_are_read_as_the_ordinary_ones(text, expected):
    assert normalize_text(text).text == expected


@pytest.mark.parametrize("text", ["显著", "什么", "磺胺甲噁唑", "乾隆", "魏徵", "瞭望", "菜薹"])
def test_simplified_text_is_unchanged(text):
    assert normalize_text(text).text == text


def test_every_han_character_and_radical_maps_to_one_character():
    text = "".join(map(chr, [*range(0x2E80, 0xA000), *range(0xF900, 0xFB00), 0xD800, 0x2F800]))
    assert len(normalize_characters(text)) == len(text)
