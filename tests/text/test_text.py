"""Offsets, windows and merging, on text as users have it."""

import re
from itertools import pairwise

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from spacy_cmrel.annotations.alignment import split_record
from spacy_cmrel.annotations.record import EntityAnnotation, Record, TripletAnnotation
from spacy_cmrel.layers.types import LabeledSpans
from spacy_cmrel.text.normalization import find_occurrences, normalize_text
from spacy_cmrel.text.windows import iter_windows
from tests.examples import get_text_keys
from tests.lookup import build_lookup_pipeline

NOISE = [
    "\u200b",
    "\u00ad",
    "𬌗",
    "😀",
    "İ",
    "㎎",
    "\u3000",
    "  ",
    "\r\n",
    "\n\n",
    "。",
    "，",
    "甲乙丙丁",
    "\0",
    "Ａ",
]
noise = st.lists(st.sampled_from(NOISE), max_size=80).map("".join)


@pytest.fixture(scope="module")
def short_window_nlp(encoder):
    """A lookup pipeline that tags 肺炎 as a disease, and lists its inputs in `nlp.meta`."""
    nlp = build_lookup_pipeline(encoder, window=30)
    pipe = nlp.get_pipe("cmrel")
    decode, label = pipe.model.decoder.decode, pipe.schema.label_ids["疾病"]

    def decode_with_entities(batch, options):
        nlp.meta.setdefault("inputs", []).extend(batch.texts)
        predictions = decode(batch, options)
        for text, prediction in zip(batch.texts, predictions, strict=True):
            if mentions := tuple(find_occurrences("肺炎", text)):
                prediction.entities.append(LabeledSpans(label, mentions, 0.9))
        return predictions

    pipe.model.decoder.decode = decode_with_entities
    return nlp


@pytest.fixture(scope="module")
def nlp(released):
    return spacy.load(released("quick"))


def test_whitespace_variants_give_the_same_result(nlp):
    (triplet,) = nlp("肺炎\u3000患者  应查 胸部\u00a0 CT\n")._.triplets
    assert (triplet.subject.text, triplet.object.text) == ("肺炎", "胸部\u00a0 CT")
    assert triplet.score == nlp("肺炎 患者 应查 胸部 CT")._.triplets[0].score


@pytest.mark.parametrize("surface_form", ["MRI", "ＭＲＩ", "mri", "M\u200bR\u00adI"])
def test_case_and_width_variants_give_the_same_result(nlp, surface_form):
    assert get_text_keys(nlp(f"脑瘤须做{surface_form}")) == [("脑瘤", "影像学检查", surface_form)]


@pytest.mark.parametrize("before", ["", "\u200b", "\u00ad", "𬌗", "😀", "İ", "㎎", "\ufeff \r\n"])
@pytest.mark.parametrize(
    "surface_form",
    [
        "３８．５℃",
        "ＭＲＩ",
        "HbA1c",
        "40～50mg",
        "𬌗创伤",
        "5㎎",
        "İ试验",
        "发\u200b热",
        "发\u00ad热",
    ],
)
def test_entities_keep_their_surface_form(lookup, before, surface_form):
    text = f"{before}Ⅱ型糖尿病{before}有{surface_form}"
    (triplet,) = lookup(text)._.triplets
    assert (triplet.subject.text, triplet.subject.start_char) == ("Ⅱ型糖尿病", len(before))
    assert (triplet.object.text, triplet.object.end_char) == (surface_form, len(text))


@pytest.mark.parametrize("line_break", ["\n", "\r\n", " \n"])
def test_line_break_inside_a_word_is_ignored(nlp, line_break):
    doc = nlp(f"肺炎可见发{line_break}热和咳嗽。")
    assert [t.object.text for t in doc._.triplets] == [f"发{line_break}热", "咳嗽"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("常见症状：\n发热\n咳嗽\n呼吸困难", "常见症状:发热,咳嗽,呼吸困难"),
        ("否认慢性病史\n诊断：肺炎", "否认慢性病史,诊断:肺炎"),
        ("应当多休息\n2. 多饮水", "应当多休息,2. 多饮水"),
        ("可以并发糖\n尿病。\n又及", "可以并发糖尿病。\n又及"),
    ],
)
def test_line_break_between_items_becomes_a_separator(text, expected):
    assert normalize_text(text).text == expected


def test_training_windows_of_a_paragraph_overlap_by_a_sentence():
    windows = [(w.start, w.end) for w in iter_windows(normalize_text(("甲" * 39 + "。") * 4), 320)]
    assert windows == [(0, 80), (40, 120), (80, 160)]


def test_repeated_entity_gives_one_triplet_for_each_sentence(lookup):
    doc = lookup("肺炎有发热、发热、发热。肺炎又发热。")
    assert [(t.subject.start_char, t.object.start_char) for t in doc._.triplets] == [
        (0, 3),
        (12, 15),
    ]


def test_triplet_past_character_512_is_returned(lookup):
    (triplet,) = lookup("无关的话。" * 200 + "肺炎有发热。")._.triplets
    assert (triplet.subject.start_char, triplet.object.start_char) == (1000, 1003)


@pytest.mark.parametrize("filler", ["甲", "甲乙丙丁。", "甲乙丙。\n"])
@pytest.mark.parametrize("triplet", ["肺炎有发热", "肺炎。发热"])
def test_triplet_across_window_boundary_is_returned_once(short_window_nlp, filler, triplet):
    texts = [(filler * 70)[:n] + triplet + filler * 40 for n in range(70)]
    assert all(
        get_text_keys(doc) == [("肺炎", "有", "发热")] for doc in short_window_nlp.pipe(texts)
    )


@pytest.mark.parametrize(
    ("second", "third", "is_bridged"),
    [
        ("这是肺炎。", "可见发热。", True),
        ("无关的话。", "可见发热。", False),
        ("这是肺炎。", "肺炎发热。", False),
    ],
)
def test_sentences_are_read_again_only_for_a_subject_that_may_carry_over(
    short_window_nlp, second, third, is_bridged
):
    short_window_nlp.meta["inputs"] = inputs = []
    short_window_nlp(f"开头的话。{second}{third}结尾的话。")
    expected = [f"开头的话。{second}", f"{third}结尾的话。"]
    assert inputs == expected + [second + third] * is_bridged


@given(st.lists(st.integers(1, 40), min_size=1, max_size=8), st.integers(16, 60))
def test_each_sentence_boundary_is_inside_a_window_or_a_bridge(lengths, size):
    normalized = normalize_text("".join("甲" * length + "。" for length in lengths))
    windows = list(iter_windows(normalized, size, bridges=True))
    assert all(0 < w.end - w.start <= size for w in windows)
    covered = {i for w in windows if not w.bridged_boundary for i in range(w.start, w.end)}
    assert covered == set(range(len(normalized.text)))
    for boundary in normalized.sentence_ends[:-1]:
        assert any(w.start < boundary < w.end for w in windows)
    if len(lengths) <= 2:
        assert windows == list(iter_windows(normalized, size))


def test_work_is_linear_in_length(lookup):
    text = "啊" * 100_000
    assert sum(w.end - w.start for w in iter_windows(normalize_text(text), 320)) < 1.5 * len(text)
    assert lookup(text)._.triplets == ()
    assert get_text_keys(lookup(f"肺炎{' ' * 5000}发热")) == [("肺炎", "有", "发热")]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("甲。乙！丙", ["甲。", "乙!", "丙"]),
        ("他说：“好。”然后", ['他说:"好。"', "然后"]),
        ("有效率78.6%.结论 有效.", ["有效率78.6%.", "结论 有效."]),
        ("包括：1.发热 2.咳嗽", ["包括:1.发热 2.咳嗽"]),
        ("标题\n\n正\n文", ["标题\n", "正文"]),
    ],
)
def test_text_is_split_at_sentence_punctuation(text, sentences):
    normalized = normalize_text(text)
    assert [normalized.text[a:b] for a, b in pairwise([0, *normalized.sentence_ends])] == sentences


@given(noise, noise, noise)
def test_offsets_index_the_source_text(short_window_nlp, before, between, after):
    text = f"{before}肺炎有发热{between}肺炎{after}"
    doc = short_window_nlp(text)
    assert doc.text == text
    assert get_text_keys(doc) == [("肺炎", "有", "发热")]
    assert all(text[e.start_char : e.end_char] == e.text for e in doc._.entities)


@given(st.text(max_size=60) | noise)
def test_each_position_maps_to_one_source_character(text):
    normalized = normalize_text(text)
    assert len(normalized.text) == len(normalized.offsets)
    assert all(a < b for a, b in pairwise(normalized.offsets))
    for char, offset in zip(normalized.text, normalized.offsets, strict=True):
        assert (
            text[offset].translate({0x200B: " ", 0xAD: " ", 0: " "}).isspace()
            or char.isspace()
            or normalize_text(text[offset]).text == char
        )
    assert re.sub(r"[\s,]", "", normalized.text) == "".join(
        normalize_text(c).text for c in text
    ).replace(",", "")


@given(noise, st.integers(16, 60))
def test_windows_cover_the_text_and_keep_short_spans_whole(text, size):
    normalized = normalize_text(text)
    windows = list(iter_windows(normalized, size))
    assert all(0 < w.end - w.start <= size for w in windows)
    assert {i for w in windows for i in range(w.start, w.end)} == set(range(len(normalized.text)))
    width = size // 3 - 1
    for start in range(len(normalized.text) - width + 1):
        end = start + width
        assert any(start < boundary < end for boundary in normalized.sentence_ends) or any(
            w.start <= start and end <= w.end and w.excludes_split_boundaries((start, end))
            for w in windows
        )


@given(noise, noise, st.booleans())
def test_training_windows_keep_their_gold(before, after, has_offsets):
    text, start = f"{before}肺炎发热{after}", len(before)
    subject = EntityAnnotation("肺炎", span=(start, start + 2) if has_offsets else None)
    object_ = EntityAnnotation("发热", span=(start + 2, start + 4) if has_offsets else None)
    parts = list(split_record(Record(text, (TripletAnnotation(subject, "有", object_),)), 24))
    assert any(part.triplets for part in parts)
    for part in parts:
        assert len(normalize_text(part.text).text) <= 24
        assert len(part.get_resolved_triplets()) == len(part.triplets) == ("肺炎发热" in part.text)


def test_latin_letters_take_their_continuation_pieces(nlp):
    encoder = nlp.get_pipe("cmrel").model.encoder
    ids, _ = encoder.pieces([normalize_text("CT 40mg肺😀").text])
    pieces = ["[CLS]", "c", "##t", "[unused1]", "4", "##0", "##m", "##g", "肺", "[UNK]", "[SEP]"]
    assert encoder.tokenizer.convert_ids_to_tokens(ids[0, :11].tolist()) == pieces
