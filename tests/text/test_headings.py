"""Headings as the context of the sentences under them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Span

from spacy_cmrel.annotations.alignment import count_cross_window_triplets, split_record
from spacy_cmrel.annotations.record import EntityAnnotation, Record, TripletAnnotation
from spacy_cmrel.text.model_inputs import iter_model_inputs
from spacy_cmrel.text.normalization import normalize_text
from spacy_cmrel.training.reader import make_corpus_reader
from tests.examples import CORPUS, build_cmeie_rows, write_jsonl


def get_input_texts(text, size=320):
    return [model_input.text for model_input in iter_model_inputs(normalize_text(text), size)]


@pytest.mark.parametrize(
    "preceding_text",
    [
        "# 肺炎\n",
        "\ufeff# 肺炎 #\r\n\r\n## 治疗\r\n\r\n",
        "# 呼吸系统疾病\n## 哮喘\n甲。\n## 2.1 **肺炎**\n### 抗菌药物的选择\n\n",
        "# 肺炎诊疗指南（2019年版）\n## 阿莫西林\n\n",
        "第三节 肺炎\n一、临床表现\n乙。\n（一）症状\n\n",
        "一、哮喘\n（一）治疗\n甲。\n二、肺炎的治疗\n",
        "1 哮喘\n1.1 治疗\n甲。\n2 肺炎\n2.1 治疗\n\n",
        "# 肺炎\n## 并发症\n1. 脓胸\n2. 心肌炎\n\n",
        "# 肺炎\n## 抗感染治疗\n### 住院指征\n\n",
        "# 什么是肺炎？\n",
        "【肺炎】",
        "【哮喘】\n【治疗】甲。\n【肺炎】\n【临床表现】\n\n",
    ],
)
def test_the_subject_points_at_the_headings_own_characters(lookup, preceding_text):
    text = preceding_text + "无关的话。" * 100 + "可见发热。"
    (triplet,) = lookup(text)._.triplets
    assert (triplet.subject.start_char, triplet.object.end_char) == (
        text.index("肺炎"),
        len(text) - 1,
    )


@pytest.mark.parametrize(
    "preceding_text",
    [
        "肺炎\n\n",
        "# 肺炎\n甲。\n# 哮喘\n",
        "# 肺炎\n甲。\n# 参考文献\n",
        "1. 肺炎很常见，须重视。\n",
        "见【肺炎】。\n",
        "【肺炎】甲。\n【雅司】",
    ],
)
def test_only_an_explicit_open_heading_is_a_topic(lookup, preceding_text):
    assert lookup(preceding_text + "可见发热。")._.triplets == ()


def test_each_sentence_gets_the_prefix_that_cmeie_has():
    assert get_input_texts("# 肺炎\n甲。乙。\n\n哮喘@丙。") == [
        "# 肺炎",
        "肺炎@甲。肺炎@乙。",
        "哮喘@丙。",
    ]


def test_sentences_with_different_topic_prefixes_are_separate_inputs():
    assert get_input_texts("痔@甲。痔@乙。丙。哮喘@丁。") == ["痔@甲。痔@乙。", "丙。", "哮喘@丁。"]


def test_the_users_topics_replace_headings(lookup):
    doc = lookup.make_doc("诊断为肺炎\n\n# 哮喘\n可见发热。")
    assert lookup(doc.copy())._.triplets == ()
    doc.spans["cmrel_topics"] = [Span(doc, 3, 5)]
    assert lookup(doc)._.triplets[0].subject.start_char == 3


FRAGMENTS = [
    "# 肺炎\n",
    "## 治疗\n",
    "一、支气管哮喘\n",
    "【诊断】",
    "甲乙丙",
    "。",
    "\n",
    "\n\n",
    "痔@",
    " ",
    "😀",
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join), st.integers(16, 60))
def test_model_inputs_fit_the_size_and_cover_every_letter(text, size):
    normalized, covered = normalize_text(text), set()
    for model_input in iter_model_inputs(normalized, size):
        assert len(model_input.text) <= size
        assert (
            model_input.text
            == "".join(
                normalized.text[i] if i >= 0 else "@" for i in model_input.positions
            ).rstrip()
        )
        covered.update(model_input.positions)
    assert covered >= {i for i, char in enumerate(normalized.text) if char.isalnum()}


def test_training_on_a_document_keeps_triplets_across_headings_sentences_and_line_breaks():
    text = "# 肺炎\n" + "无关的话。" * 100 + "可见发\n热。宜用青霉素。\n\n另有咳嗽。"

    def find_entity(string):
        return EntityAnnotation(string, span=(text.index(string), text.index(string) + len(string)))

    pairs = [("肺炎", "发\n热"), ("发\n热", "青霉素"), ("青霉素", "咳嗽")]
    record = Record(
        text, tuple(TripletAnnotation(find_entity(s), "有", find_entity(o)) for s, o in pairs)
    )
    text_keys = {
        triplet.text_key
        for window_record in split_record(record, 320)
        for triplet in window_record.get_resolved_triplets()
    }
    assert text_keys == {("肺炎", "有", "发热"), ("发热", "有", "青霉素")}
    assert count_cross_window_triplets(record, 320) == 1


@pytest.mark.parametrize(("negative_count", "total"), [(0, 100), (4, 100), (30, 120)])
def test_negative_examples_are_added_up_to_no_fact_share(lookup, tmp_path, negative_count, total):
    examples = (
        build_cmeie_rows({text: triplets for text, triplets in CORPUS.items() if triplets}) * 10
    )
    path = write_jsonl(
        tmp_path / "c.jsonl", examples + build_cmeie_rows({"无事。": []}) * negative_count
    )
    assert len(list(make_corpus_reader(path, no_fact_share=0.1)(lookup))) == total
