"""The section and the topic of a position, which a case marks as ※."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_cmrel.text.headings import find_sections, find_topic_ranges


def get_section_name(text):
    position = text.index("※")
    return next(
        (s.name.canonical for s in find_sections(text) if s.start <= position < s.end), None
    )


def get_topic_name(text):
    position = text.index("※")
    (topic,) = (r.topic for r in find_topic_ranges(text) if r.start <= position < r.end)
    return topic and text[slice(*topic)]


@pytest.mark.parametrize(
    "text",
    [
        "家族史：※",
        "家族史：\n高血压。\n\n※",
        "主诉：咳嗽。家族史:※",
        "婚育史：已婚  家族史：※",
        "【主诉】咳嗽【家族史】※",
        "[家族史]※",
        "\ufeff## 家族史\r\n※",
        "**家族史**：※",
        "- **家族史：**※",
        "家 族 史：※",
        "家族史\r※",
        "家族史 父亲※",
        "四、家族史：※",
        "（四）家族史 父亲※",
        "家族遺傳史：※",
        "家族史：\n父亲：高血压\n母亲：※",
        "家族史：\n1. 高血压\n2. 糖尿病\n※",
        "## 家族史\n### 父系\n※",
    ],
)
def test_a_section_name_is_recognized_in_any_layout(text):
    assert get_section_name(text) == "家族史"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("※家族史：无", None),
        ("否认家族史：※", None),
        ("糖尿病家族史：※", None),
        ("3. 有高血压家族史\n※", None),
        ("家族史：无。查体：※", "查体"),
        ("【家族史】无\n【舌脉】※", None),
        ("## 家族史\n甲。\n## 其他情况\n※", None),
        ("一、家族史\n甲。\n二、病人另诉头痛，※", None),
        ("家族史：无\n个人史及婚育史：※", "个人史及婚育史"),
        ("# 肺炎的治疗\n※", "治疗"),
        ("## 病因\n### 激素治疗\n※", "病因"),
        ("## 治疗\n1. 去除病因\n※", "治疗"),
        ("## 治疗\n阿司匹林。禁忌：※\n氯吡格雷。", "禁忌"),
        ("## 治疗\n阿司匹林。禁忌：出血。\n※", "治疗"),
        ("## 治疗\n### 苯妥英钠的不良反应\n※", "不良反应"),
        ("## 治疗\n### 不良反应\n甲。\n### 卡马西平\n※", "治疗"),
        ("病因：甲。\n第二节 哮喘\n※", None),
    ],
)
def test_a_section_ends_at_the_next_heading_of_its_level(text, expected):
    assert get_section_name(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# 癫痫\n## 不良反应\n※", None),
        ("# 癫痫\n## 药物不良反应\n※", None),
        ("# 癫痫\n## 不良反应\n甲。\n## 预后\n※", "癫痫"),
        ("# 急性脑血管病\n## 短暂性脑缺血发作\n※", "短暂性脑缺血发作"),
        ("第二节 急性脑血管病\n一、脑血栓形成\n（一）治疗\n※", "脑血栓形成"),
        ("# 急性脑血管病\n## 概述\n甲。\n## 腔隙状态\n※", "腔隙状态"),
        ("第二节 螺旋体病\n一、雅司\n※", "雅司"),
        ("一、雅司\n【临床表现】※", "雅司"),
        ("# 肺炎\n## 病因\n甲。\n## 何时就诊\n※", "肺炎"),
        ("# 肺炎\n## 病因\n甲。\n## 温馨寄语\n※", "肺炎"),
        ("# 肺炎\n## 治疗\n### 多喝水\n※", "肺炎"),
        ("# 肺炎\n1. 多喝水\n※", "肺炎"),
        ("# 肺炎\n## 急性期\n### 治疗\n※", "肺炎"),
        ("1. 肺炎\n治疗：※", "肺炎"),
        ("本文讨论\n2 型糖尿病合并肺炎\n※", None),
        ("3.1 2 型糖尿病\n※", "2 型糖尿病"),
        ("2. 糖尿病\n口服二甲双胍。\n出院医嘱：\n※", None),
        ("2. 糖尿病\n口服二甲双胍。出院医嘱：休息。\n注意事项：※", None),
        ("2. 糖尿病\n出院医嘱：休息。\n3. 高血压\n※", "高血压"),
        ("# 肺炎\n## 既往史\n※", None),
        ("# 肺炎\n## 既往史\n甲。\n## 治疗\n※", "肺炎"),
        ("# 腦梗死的診斷與治療\r※", "腦梗死"),
    ],
)
def test_the_topic_is_the_innermost_disease_that_the_section_describes(text, expected):
    assert get_topic_name(text) == expected


FRAGMENTS = [
    "# 肺炎\n",
    "## 治疗\n",
    "一、",
    "1. ",
    "【",
    "】",
    "家族史",
    "禁忌",
    "：",
    "。",
    "\n",
    " ",
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join))
def test_sections_are_disjoint_and_topic_ranges_cover_the_text(text):
    edges = [edge for section in find_sections(text) for edge in section[:2]]
    assert [0, *edges, len(text)] == sorted([0, *edges, len(text)])
    assert "".join(text[r.start : r.end] for r in find_topic_ranges(text)) == text
