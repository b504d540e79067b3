"""The viewer's data, and its page in a browser."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

import spacy_cmrel
from spacy_cmrel import Concept, Entity, Triplet
from spacy_cmrel.annotations.record import EntityAnnotation, Record, TripletAnnotation
from spacy_cmrel.errors import InputError
from spacy_cmrel.graph import viewer
from spacy_cmrel.graph.viewer_data import MAX_SENTENCE_LENGTH, build_viewer_data
from tests.examples import write_jsonl

expect.set_options(timeout=30_000)
INJECTION_STRINGS = [
    "</script><script>alert(1)</script>",
    "<!--<script>",
    "$data ${a}",
    "__proto__",
]


def build_record(text, *triplets, **fields):
    """Each triplet is (subject, predicate, object), then optionally a score and an assertion."""

    def build_triplet(subject, predicate, object_, score=0.9, assertion="present"):
        object_ = EntityAnnotation(object_, "症状", assertion=assertion)
        return TripletAnnotation(EntityAnnotation(subject, "疾病"), predicate, object_, score)

    return Record(text, tuple(build_triplet(*triplet) for triplet in triplets), **fields)


NOTES = [
    build_record("😀ＣＯＰＤ有咳\n嗽。", ("ＣＯＰＤ", "临床表现", "咳\n嗽", 0.6), id="007"),
    build_record("入院。copd常有咳嗽。", ("copd", "临床表现", "咳嗽", 0.8), id="008"),
    build_record(
        "慢阻肺可并发气胸。无发热。",
        ("慢阻肺", "并发症", "气胸", 0.3),
        ("慢阻肺", "临床表现", "发热", 0.9, "negated"),
        id="009",
    ),
    Record("母亲患乳腺癌。", entities=(EntityAnnotation("乳腺癌", "疾病", assertion="family"),)),
]
CHAPTER = build_record(
    "# 肺炎\n" + "".join(f"本病可见第{index}号症状。\n" for index in range(1500)),
    *(("肺炎", f"关系{index % 9}", f"第{index}号症状") for index in range(1500)),
)


@pytest.fixture
def open_viewer(open_page, tmp_path):
    def open_records(records, aliases=None):
        (tmp_path / "page.html").write_text(viewer.render(records, aliases), "utf-8")
        return open_page(tmp_path / "page.html")

    return open_records


@given(st.text("肺😀。\n\r# \u200ba", max_size=30), st.data())
def test_offsets_are_utf16_and_sentences_cover_the_text_without_splitting_entities(text, data):
    offsets = st.integers(0, len(text))
    pairs = data.draw(st.lists(st.tuples(offsets, offsets), max_size=4, unique=True))
    spans = sorted((start, end) for start, end in pairs if start < end)
    entities = tuple(EntityAnnotation(text[slice(*span)], "疾病", span) for span in spans)
    (document,) = build_viewer_data([Record(text, entities=entities)])["documents"]
    encoded, ends = text.encode("utf-16-le"), document["sentenceEnds"]
    assert ends == sorted(set(ends))
    assert ends[-1] * 2 == len(encoded)
    for entity, (start, end, *_) in zip(entities, document["entities"], strict=True):
        assert encoded[2 * start : 2 * end].decode("utf-16-le") == entity.text
        assert not any(start < offset < end for offset in ends)


def test_entity_across_a_sentence_end_joins_both_whole_sentences():
    record = Record("甲。乙丙。丁。", entities=(EntityAnnotation("甲。乙", "疾病"),))
    assert build_viewer_data([record])["documents"][0]["sentenceEnds"] == [5, 7]


def test_text_without_punctuation_is_split():
    (document,) = build_viewer_data([Record("肺" * (2 * MAX_SENTENCE_LENGTH + 1))])["documents"]
    assert len(document["sentenceEnds"]) == 3


@pytest.mark.parametrize("limit", ["MAX_DOCUMENTS", "MAX_CHARACTERS"])
def test_input_over_a_limit_is_refused_without_reading_the_rest(monkeypatch, limit):
    monkeypatch.setattr(viewer, limit, 3)
    records = iter([Record("肺")] * 5)
    with pytest.raises(InputError, match=" 3 (documents|characters)"):
        viewer.render(records)
    assert len(list(records)) == 1


def test_extract_writes_no_page_over_the_limit(cmrel, released, tmp_path, monkeypatch):
    monkeypatch.setattr(viewer, "MAX_DOCUMENTS", 3)
    notes = write_jsonl(tmp_path / "notes.jsonl", [{"text": "肺炎"}] * 4)
    result = cmrel("extract", released("quick"), notes, "--output", tmp_path / "a.html", fails=True)
    assert "at most 3 documents" in result.err
    assert list(tmp_path.iterdir()) == [notes]


@pytest.mark.slow
def test_extract_shows_passthrough_fields(cmrel, released, open_page, tmp_path):
    row = {"text": "肺炎可见发热和咳嗽。", "科室": "呼吸科", "visit": 2**63 + 1}
    notes, output = write_jsonl(tmp_path / "notes.jsonl", [row]), tmp_path / "page.html"
    cmrel("extract", released("quick"), notes, "--keep", "科室,visit", "--output", output)
    fields = open_page(output).locator("article dt, article dd")
    expect(fields).to_have_text(["科室", "呼吸科", "visit", str(2**63 + 1)])


@pytest.mark.slow
def test_triplet_is_beside_the_sentence_of_its_object(open_viewer):
    page = open_viewer(NOTES)
    passage = page.locator(".passage", has=page.locator(".sentence", has_text="无发热"))
    expect(passage.locator(".triplets .name")).to_have_text(["慢阻肺", "发热"])
    sentence, triplets = (passage.locator(s).bounding_box() for s in (".sentence", ".triplets"))
    assert sentence["y"] == triplets["y"]
    assert sentence["x"] + sentence["width"] <= triplets["x"]
    expect(page.locator(".entity").first).to_have_text("ＣＯＰＤ")
    expect(page.locator(".entity.negated")).to_have_text(["发热"])


@pytest.mark.slow
def test_filters_and_document_list_apply_to_the_text_and_the_graph(open_viewer):
    page = open_viewer(NOTES)

    def expect_content(document_ids, node_names):
        expect(page.locator("article h2")).to_have_text(document_ids)
        expect(page.locator(".node .name")).to_have_text(node_names)

    page.select_option("#predicate", "并发症")
    expect_content(["009"], ["慢阻肺", "气胸"])
    page.select_option("#predicate", "")
    page.select_option("#assertion", "negated")
    expect_content(["009"], ["慢阻肺", "发热"])
    page.select_option("#assertion", "family")  # an entity that is in no triplet
    expect_content(["4"], [])
    page.select_option("#assertion", "")
    page.locator(".document", has_text="008").click()
    expect_content(["008"], ["ＣＯＰＤ", "咳嗽"])
    page.locator(".document").first.click()
    page.fill("#min-score", "0.7")
    expect(page.locator(".score")).to_have_text(["0.80", "0.90"])
    page.fill("#search", "COPD")
    expect(page.locator("mark")).to_have_text(["ＣＯＰＤ", "copd"])
    expect_content(["007", "008"], ["ＣＯＰＤ", "咳嗽"])


@pytest.mark.slow
def test_clicking_a_node_shows_its_incoming_edges_and_the_mentions_of_its_aliases(open_viewer):
    page = open_viewer(NOTES, aliases={"COPD": "慢阻肺"})
    page.locator(".node", has_text="慢阻肺").click()
    expect(page.locator("article h2")).to_have_text(["007", "008", "009"])
    page.locator(".node", has_text="咳嗽").click()
    expect(page.locator(".incoming .node")).to_have_text(["慢阻肺×2"])


@pytest.mark.slow
def test_long_chapter_is_paginated_and_search_scrolls_to_each_match(open_viewer):
    page = open_viewer([CHAPTER])
    assert page.locator("#text").evaluate("pane => pane.scrollHeight") < 10_000
    page.click("#next-page")
    expect(page.locator(".heading")).to_have_count(0)
    page.fill("#search", "444号")
    for expected_text in ("第444号", "第1444号", "第444号"):
        expect(page.locator(".current")).to_contain_text(expected_text)
        expect(page.locator(".current mark")).to_be_in_viewport()
        page.press("#search", "Enter")


@pytest.mark.slow
def test_opening_graph_of_a_chapter_has_legible_labels_that_do_not_overlap(open_viewer):
    page = open_viewer([CHAPTER])
    expect(page.locator("#graph-summary")).to_have_text("1,501 nodes, 1,500 edges")
    expect(page.locator(".tree > .node")).to_be_in_viewport()
    boxes = page.locator(".node, .edge-label").evaluate_all(
        "labels => labels.map(label => label.getBoundingClientRect().toJSON())"
    )
    assert len(boxes) > 20
    for index, a in enumerate(boxes):
        assert a["height"] >= 16
        assert a["right"] <= page.viewport_size["width"]
        for b in boxes[:index]:
            overlaps_horizontally = a["left"] < b["right"] and b["left"] < a["right"]
            assert not (overlaps_horizontally and a["top"] < b["bottom"] and b["top"] < a["bottom"])
    node_count = page.locator(".node").count()
    page.locator(".leaves .more").first.click()
    assert page.locator(".node").count() > node_count


@pytest.mark.slow
def test_entity_shows_its_section_cue_history_and_concept(open_viewer):
    concept = Concept("I10", "原发性高血压", 0.87)
    entity = EntityAnnotation("高血压", "疾病", (2, 5), "negated", "否认", True, "既往史", concept)
    page = open_viewer([Record("否认高血压史。", entities=(entity,))])
    expect(page.locator(".section")).to_have_text("既往史")
    expect(page.locator(".badge")).to_have_text(["negated", "historical", "I10"])
    page.hover(".entity")
    expect(page.locator("#tooltip dd")).to_have_text(
        ["疾病", "negated · historical", "否认", "既往史", "I10 原发性高血压 (0.87)"]
    )


@pytest.mark.slow
def test_label_has_the_same_color_on_every_page(open_viewer):
    def get_legend_colors(labels):
        entities = tuple(EntityAnnotation("肺", label) for label in labels)
        items = open_viewer([Record("肺", entities=entities)]).locator(".legend-item")
        script = "items => items.map(i => [i.innerText, getComputedStyle(i).backgroundColor])"
        return dict(items.evaluate_all(script))

    colors = get_legend_colors(["Gene", "证候", "疾病", "药物"])
    assert len(set(colors.values())) == 4
    assert get_legend_colors(["药物", "证候"]).items() < colors.items()


@pytest.mark.slow
def test_user_strings_are_not_interpreted_as_html(open_viewer):
    records = [
        build_record(f"肺炎{s}", ("肺炎", s, s, 0.9, s), id=s, passthrough_fields={s: s})
        for s in INJECTION_STRINGS
    ]
    page = open_viewer(records)
    for selector in ("article h2", "article dd", ".predicate", ".triplet .name", ".leaves .name"):
        expect(page.locator(selector)).to_have_text(INJECTION_STRINGS)


@pytest.mark.slow
def test_empty_text_and_entity_that_is_not_in_its_text_are_shown(open_viewer):
    record = build_record("腹痛。", ("疼痛", "部位", "腹部"))
    page = open_viewer([Record(""), record, replace(record, text="")])
    expect(page.locator(".sentence")).to_have_text(["", "腹痛。", ""])
    expect(page.locator(".triplets .name")).to_have_text(["疼痛", "腹部"] * 2)
    expect(open_viewer([]).locator("#summary")).to_have_text("0 documents, 0 triplets")


@pytest.mark.slow
def test_interface_follows_the_browser_language(browser):
    with browser.new_context(locale="zh-CN") as context:
        page = context.new_page()
        page.set_content(viewer.render(NOTES))
        expect(page.locator("#assertion option")).to_have_text(["全部状态", "肯定", "否定", "家族"])
        expect(page.locator("#search")).to_have_attribute("placeholder", "搜索")


@pytest.mark.slow
def test_jupyter_display_highlights_nested_entities(open_page, tmp_path):
    import spacy

    doc = spacy.blank("zh")("肺癌在左肺上叶")
    cancer = Entity("肺癌", "疾病", 0, 2)
    sites = [Entity("左肺", "部位", 3, 5), Entity("左肺上叶", "部位", 3, 7)]
    doc._.triplets = [Triplet(cancer, "部位", site) for site in sites]
    cell_html = '<meta charset="utf-8">' + spacy_cmrel.display(doc)._repr_html_()
    (tmp_path / "cell.html").write_text(cell_html, "utf-8")
    frame = open_page(tmp_path / "cell.html").frame_locator("iframe")
    for index, expected_texts in enumerate([["肺癌", "左肺"], ["肺癌", "左肺", "上叶"]]):
        frame.locator(".triplet").nth(index).hover()
        expect(frame.locator(".highlighted")).to_have_text(expected_texts)
