"""`cmrel evaluate`, its scores and its page."""

import json

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_cmrel.annotations.record import EntityAnnotation, Record, TripletAnnotation
from spacy_cmrel.evaluation.evaluate import evaluate_pipeline
from spacy_cmrel.scoring import metrics
from tests.examples import CORPUS, build_cmeie_rows, write_jsonl

INJECTION_STRING = "<script>alert(1)</script><img src=x onerror=alert(2)>"
LINK = '<a href="x">病因</a>'
GOLD = {
    "肺炎可见发热和剧烈咳嗽。": [("肺炎", "临床表现", "发热"), ("肺炎", "临床表现", "剧烈咳嗽")],
    "乳腺癌用钼靶。": [("乳腺癌", "影像学检查", "钼靶"), ("乳腺癌", "筛查", "钼靶")],
    "流感不像麻疹，有头痛。": [("流感", "临床表现", "头痛")] * 2,
    "痛风用别嘌醇。": [("痛风", "药物治疗", "别嘌醇")],
    "贫血可见乏力。": [("贫血", "临床表现", "乏力")],
    f"今日出院{INJECTION_STRING}": [],
}
PREDICTED = {
    f"今日出院{INJECTION_STRING}": [("今日", LINK, INJECTION_STRING)],
    "肺炎可见发热和剧烈咳嗽。": [("肺炎", "临床表现", "发热")] * 3 + [("肺炎", "临床表现", "咳嗽")],
    "乳腺癌用钼靶。": [("乳腺癌", "筛查", "钼靶")],
    "流感不像麻疹，有头痛。": [("麻疹", "临床表现", "头痛")],
    "痛风用别嘌醇。": [("痛风", LINK, "别嘌醇")],
}
TRIPLET = TripletAnnotation(EntityAnnotation("甲"), "临床表现", EntityAnnotation("乙"))


@pytest.fixture
def entity_args(tmp_path):
    text = f"肺炎，剧烈咳嗽，无发热，贫血，乏力。{INJECTION_STRING}"

    def write_entities(name, entities):
        items = [
            {
                "text": string,
                "label": label,
                "start_char": text.index(string),
                "end_char": text.index(string) + len(string),
                "assertion": "negated" if (name, string) == ("gold", "发热") else "present",
            }
            for string, label in entities.items()
        ]
        return write_jsonl(tmp_path / f"{name}.jsonl", [{"text": text, "entities": items}])

    shared = {"肺炎": "疾病", "发热": "症状"}
    gold = {**shared, "剧烈咳嗽": "症状", "贫血": "疾病", "乏力": "症状"}
    predicted = {**shared, "咳嗽": "症状", "贫血": "症状", INJECTION_STRING: "疾病"}
    return write_entities("gold", gold), "--predictions", write_entities("predicted", predicted)


@pytest.fixture
def prediction_args(tmp_path):
    gold = write_jsonl(tmp_path / "gold.jsonl", build_cmeie_rows(GOLD))
    return (
        gold,
        "--predictions",
        write_jsonl(tmp_path / "predicted.jsonl", build_cmeie_rows(PREDICTED)),
    )


def test_predictions_get_the_official_score(cmrel, prediction_args, tmp_path):
    result = cmrel("evaluate", *prediction_args, "--output", tmp_path / "scores.json")
    scores = json.loads((tmp_path / "scores.json").read_text("utf-8"))
    # Without repeats there are 7 gold triplets and 6 predictions, of which 2 are correct.
    assert [scores[f"cmrel_{m}"] for m in "prf"] == pytest.approx([2 / 6, 2 / 7, 4 / 13])
    assert scores["cmrel_mention_f"] is None

    def get_f1_scores(key):
        return {name: row["f"] for name, row in scores[key].items()}

    assert get_f1_scores("cmrel_per_type") == pytest.approx(
        {"临床表现": 2 / 7, "筛查": 1, "影像学检查": 0, "药物治疗": 0, LINK: 0}
    )
    assert get_f1_scores("cmrel_per_overlap") == pytest.approx(
        {"Normal": 0, "SEO": 1 / 2, "EPO": 2 / 3}
    )
    assert get_f1_scores("cmrel_per_count") == pytest.approx({"0": 0, "1": 0, "2": 4 / 7})
    assert "30.77" in result.out
    assert "no prediction, counted as missed: 1" in result.err


def test_predictions_for_other_texts_are_refused(cmrel, prediction_args, corpus):
    error = cmrel("evaluate", prediction_args[0], "--predictions", corpus, fails=True).err
    assert "line 1: this text is not in the corpus" in error


def test_model_is_scored_at_its_threshold_or_the_given_one(cmrel, released, corpus):
    def get_triplet_row(*args):
        result = cmrel("evaluate", corpus, "--model", released("tplinker"), *args)
        return result.out.splitlines()[2]

    assert "| 100.00 | 100.00 | 100.00 |" in get_triplet_row()
    assert "100.00 | 100.00" not in get_triplet_row("--threshold", 1)  # its scores are below 1


def test_entities_of_triplets_below_threshold_are_not_scored(released):
    nlp = spacy.load(released("tplinker"), config={"components.cmrel.threshold": 1.0})
    nlp.add_pipe("cmrel_attributes")
    texts = [*CORPUS, "痛风很常见。宜用别嘌醇0.1g。"]
    gold = [
        Record(text, entities=(EntityAnnotation(text[:2], "疾病"),), triplets=(TRIPLET,))
        for text in texts
    ]
    evaluation = evaluate_pipeline(nlp, gold, with_candidates=True)
    assert [{e.text for e in predicted.iter_entities()} for _, predicted in evaluation.pairs] == [
        {entity.text for entity in doc._.entities} for doc in nlp.pipe(texts)
    ]
    assert any(t.score < 1 for _, predicted in evaluation.candidates for t in predicted.triplets)
    assert nlp.get_pipe("cmrel").threshold == 1


@pytest.mark.parametrize("predicate, is_scored", [("结果", True), ("临床表现", False)])
def test_rule_based_triplets_count_only_if_gold_has_their_predicate(released, predicate, is_scored):
    nlp = spacy.load(released("quick"))
    nlp.add_pipe("cmrel_attributes")
    gold = [Record("体温39℃", (TRIPLET._replace(predicate=predicate),))]
    by_predicate = evaluate_pipeline(nlp, gold).scores["cmrel_per_type"]
    assert by_predicate.get("结果", {"predicted": 0})["predicted"] == is_scored


def test_corpus_with_only_entities_gets_entity_and_assertion_scores(cmrel, entity_args, tmp_path):
    result = cmrel("evaluate", *entity_args, "--output", tmp_path / "scores.json")
    scores = json.loads((tmp_path / "scores.json").read_text("utf-8"))
    assert scores["cmrel_f"] is None
    assert [scores[f"cmrel_entity_{m}"] for m in "prf"] == pytest.approx([2 / 5] * 3)
    assert scores["cmrel_assertion_accuracy"] == 0.5
    assert "| Entities      | 40.00 | 40.00 | 40.00 |" in result.out
    assert "entities: 50.00" in result.out
    assert "| 疾病 " in result.out
    assert "Triplets" not in result.out
    assert "Predicate" not in result.out


def test_output_and_report_cannot_be_the_same_file(cmrel, prediction_args, tmp_path):
    paths = ("--output", tmp_path / "scores", "--report", tmp_path / "scores")
    assert "different files" in cmrel("evaluate", *prediction_args, *paths, fails=True).err


def test_mentions_are_scored_by_their_offsets():
    def build_record(start):
        return Record(
            "甲乙乙",
            (
                TripletAnnotation(
                    EntityAnnotation("甲", span=(0, 1)),
                    "有",
                    EntityAnnotation("乙", span=(start, start + 1)),
                ),
            ),
        )

    scores = metrics.compute_scores(
        [(build_record(1), build_record(1)), (build_record(1), build_record(2))]
    )
    assert (scores["cmrel_f"], scores["cmrel_mention_f"]) == (1, 0.5)


SCORED_OBJECTS = st.lists(
    st.tuples(st.sampled_from("abcde"), st.sampled_from([0.1, 0.3, 0.5, 0.9])), max_size=6
)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.tuples(SCORED_OBJECTS, SCORED_OBJECTS), min_size=1, max_size=4))
def test_tuned_threshold_is_optimal(documents):
    def build_record(items):
        return Record(
            "",
            tuple(
                TripletAnnotation(EntityAnnotation("s"), "p", EntityAnnotation(o), score)
                for o, score in items
            ),
        )

    pairs = [(build_record(gold), build_record(predicted)) for gold, predicted in documents]
    best = max(metrics.compute_scores(pairs, t / 20)["cmrel_f"] for t in range(21))
    assert (
        metrics.compute_scores(pairs, metrics.find_best_threshold(pairs) or 0.5)["cmrel_f"] == best
    )


@pytest.mark.slow
def test_report_lists_triplet_errors_and_escapes_text(cmrel, prediction_args, open_page, tmp_path):
    cmrel("evaluate", *prediction_args, "--report", tmp_path / "report.html")
    page = open_page(tmp_path / "report.html")
    assert "30.77" in page.inner_text("#overall")
    page.wait_for_function(
        "document.querySelectorAll('.js-plotly-plot .cartesianlayer').length == 6"
    )
    counts = {"Boundary": 1, "Wrong predicate": 1, "Wrong subject": 1, "Missed": 2, "Spurious": 1}
    assert {kind: page.locator(f"[data-kind='{kind}'] li").count() for kind in counts} == counts
    page.click("[data-kind=Boundary] summary")
    assert page.inner_text("[data-kind=Boundary] p[lang]") == "肺炎可见发热和剧烈咳嗽。"
    assert page.locator("[data-kind=Boundary] .predicted").all_inner_texts() == ["肺炎", "咳嗽"]
    assert INJECTION_STRING in page.text_content("[data-kind=Spurious]")
    assert LINK in page.locator(".xtick text").all_text_contents()
    assert page.locator("img, a").count() == 0


@pytest.mark.slow
def test_report_lists_entity_and_assertion_errors(cmrel, entity_args, open_page, tmp_path):
    cmrel("evaluate", *entity_args, "--report", tmp_path / "report.html")
    page = open_page(tmp_path / "report.html")
    headings = page.locator("h2").all_inner_texts()
    assert headings == ["Entity errors", "Assertion errors", "By entity label"]
    expected = {
        "Entity boundary": ["Gold: 剧烈咳嗽 · 症状", "Predicted: 咳嗽 · 症状"],
        "Wrong label": ["Gold: 贫血 · 疾病", "Predicted: 贫血 · 症状"],
        "Missed entity": ["Gold: 乏力 · 症状"],
        "Spurious entity": [f"Predicted: {INJECTION_STRING} · 疾病"],
        "Wrong assertion": ["Gold: 发热 · 症状 · negated", "Predicted: 发热 · 症状"],
    }
    assert {
        kind: page.locator(f"[data-kind='{kind}'] li p:not([lang])").all_text_contents()
        for kind in expected
    } == expected
    assert page.locator("img").count() == 0
