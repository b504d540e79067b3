"""Measure cmrel_attributes' accuracy, and the time that the rule-based components add.

python benchmarks/attributes.py accuracy DIAKG
python benchmarks/attributes.py speed INT8_PIPELINE NOTES

DIAKG is the DiaKG corpus. Every third document, in order of id, is the test set; the rules were
developed on the others. NOTES is a corpus of clinical notes, of which the last are timed.
"""

import time
from collections import defaultdict
from pathlib import Path

import spacy
import typer

from spacy_cmrel.annotations.record import Record, get_offset_key
from spacy_cmrel.evaluation.tables import build_breakdown_rows, format_table
from spacy_cmrel.formats.corpus import read_corpus
from spacy_cmrel.inference.loading import load_pipeline
from spacy_cmrel.scoring.counts import Counts
from spacy_cmrel.tokens.extensions import annotate, get_record

PREDICATES = {
    "Amount_Drug": "剂量",
    "Frequency_Drug": "频次",
    "Method_Drug": "途径",
    "Duration_Drug": "疗程",
}
RULE_COMPONENTS = ("cmrel_attributes", "cmrel_sections", "cmrel_assertion")

app = typer.Typer(add_completion=False)


def count_matches(records: list[Record]) -> dict[str, Counts]:
    """Return the counts by predicate, given the gold drugs. Both offset ranges must be exact."""
    nlp = spacy.blank("zh")
    nlp.add_pipe("cmrel_attributes", config={"drug_labels": ["Drug"], "test_labels": []})
    counts = defaultdict(Counts)
    for record in records:
        doc = nlp.make_doc(record.text)
        drugs = tuple(entity for entity in record.iter_entities() if entity.label == "Drug")
        annotate(doc, Record(record.text, entities=drugs))
        predicted = set(map(get_offset_key, get_record(nlp(doc)).triplets))
        # DiaKG's relations point from the value to the drug.
        gold = {
            (triplet.object.span, PREDICATES[triplet.predicate], triplet.subject.span)
            for triplet in record.triplets
            if triplet.predicate in PREDICATES
        }
        counts["All"].add(gold, predicted)
        for predicate in PREDICATES.values():
            counts[predicate].add(
                *({key for key in keys if key[1] == predicate} for keys in (gold, predicted))
            )
    return counts


@app.command("accuracy")
def print_accuracy(diakg: Path) -> None:
    """Print the scores on DiaKG's dose, frequency, route and duration relations."""
    records = sorted(read_corpus(diakg), key=lambda record: int(record.id))
    test = records[2::3]
    dev = [record for index, record in enumerate(records) if index % 3 != 2]
    for name, subset in (("Dev", dev), ("Test", test)):
        scores = {key: counts.scores() for key, counts in count_matches(subset).items()}
        header = [f"{name}, {len(subset)} documents", "P", "R", "F1", "Gold", "Predicted"]
        print(format_table(header, build_breakdown_rows(scores)), end="\n\n")


@app.command("speed")
def print_speed(pipeline: str, notes: Path, note_count: int = 100) -> None:
    """Print each rule-based component's wall time as a percentage of the rest of the pipeline's."""
    nlp = load_pipeline(pipeline, gpu_id=-1)
    for name in set(RULE_COMPONENTS) & set(nlp.pipe_names):
        nlp.remove_pipe(name)
    components = {name: nlp.create_pipe(name) for name in RULE_COMPONENTS}
    texts = [record.text for record in read_corpus(notes)][-note_count:]
    for doc in nlp.pipe(texts[:3]):  # warm-up
        for component in components.values():
            component(doc)
    start = time.perf_counter()
    docs = list(nlp.pipe(texts))
    model_seconds = time.perf_counter() - start
    seconds = {"Tokenizer and model": model_seconds}
    for name, component in components.items():
        start = time.perf_counter()
        for doc in docs:
            component(doc)
        seconds[name] = time.perf_counter() - start
    seconds["All three"] = sum(seconds[name] for name in components)
    character_count = sum(map(len, texts))
    rows = [
        [name, f"{1e6 * value / character_count:.1f}", f"{100 * value / model_seconds:.1f}"]
        for name, value in seconds.items()
    ]
    print(format_table(["Component", "µs a character", "% of the model's time"], rows))


if __name__ == "__main__":
    app()
