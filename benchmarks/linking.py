"""The linker's accuracy and speed, and the memory that a large graph takes."""

import json
import random
import resource
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from spacy_cmrel.annotations.record import EntityAnnotation, Record, TripletAnnotation
from spacy_cmrel.annotations.triplet import Concept
from spacy_cmrel.cli import run
from spacy_cmrel.graph.store import GraphStore
from spacy_cmrel.pipeline.linker.tables import read_synonyms, read_vocabulary
from spacy_cmrel.pipeline.linker.training import build_model
from spacy_cmrel.pipeline.linker.vocabulary import Vocabulary, normalize_name

app = typer.Typer(help=__doc__, add_completion=False)


@app.command("accuracy")
def measure_accuracy(
    vocabulary: Path,
    synonyms: Path,
    dev: Annotated[Path | None, typer.Option(help="Default: a second fifth of SYNONYMS.")] = None,
    test: Annotated[bool, typer.Option(help="Train on dev too, and score the test part.")] = False,
) -> None:
    """Set aside a random fifth of SYNONYMS as the test part, and score the dev or the test part."""
    start = time.process_time()
    concepts = Vocabulary(read_vocabulary(vocabulary))
    rows = read_synonyms(synonyms, concepts)
    random.Random(0).shuffle(rows)
    size = len(rows) // 5
    test_rows, train_rows = rows[:size], rows[size:]
    if dev:
        dev_rows = read_synonyms(dev, concepts)
    else:
        dev_rows, train_rows = train_rows[:size], train_rows[size:]
    train_rows, rows = (train_rows + dev_rows, test_rows) if test else (train_rows, dev_rows)
    model = build_model(concepts, train_rows)
    print(
        f"Built from {len(concepts.codes):,} concepts and {len(train_rows):,} mentions "
        f"in {time.process_time() - start:.0f} CPU seconds."
    )

    def is_correct(concept: Concept | None, answer: list[str]) -> bool:
        names = [normalize_name(concepts.names[i]) for i in concepts.find_concepts(answer[0])]
        return bool(concept and len(answer) == 1 and normalize_name(concept.name) in names)

    singles = [row for row in rows if len(row[1]) == 1 and concepts.find_concepts(row[1][0])]
    candidates = [(model.get_candidates(text, 5), answer) for text, answer in singles]
    for k in (1, 5):
        correct = sum(any(is_correct(c, answer) for c in best[:k]) for best, answer in candidates)
        print(f"Top-{k} accuracy: {correct / len(singles):.1%} of {len(singles):,} with one answer")
    for min_score in (0.9, 0.8, 0.5):
        links = zip(model.link([text for text, _ in rows], min_score), rows, strict=True)
        results = [is_correct(concept, answer) for concept, (_, answer) in links if concept]
        print(
            f"min_score {min_score}: {len(results) / len(rows):.1%} of all {len(rows):,} linked, "
            f"precision {sum(results) / max(len(results), 1):.1%} ({sum(results)}/{len(results)})"
        )


@app.command("speed")
def measure_speed(model: str, texts: Path, count: int = 500) -> None:
    """Time the linker of MODEL against its other components, on COUNT of the JSON lines TEXTS."""
    import spacy

    nlp = spacy.load(model)
    linker = nlp.remove_pipe("cmrel_linker")[1]
    with texts.open(encoding="utf-8") as lines:
        sample = [json.loads(line)["text"] for line in lines][:count]
    linker.get_candidates("预热")
    nlp("预热")
    start = time.process_time()
    docs = list(nlp.pipe(sample))
    extracted = time.process_time()
    docs = list(linker.pipe(docs, batch_size=nlp.batch_size))
    ratio = (time.process_time() - extracted) / (extracted - start)
    entities = [entity for doc in docs for entity in doc._.entities]
    print(
        f"Linking took {ratio:.1%} of the extraction's {extracted - start:.1f} CPU seconds, and "
        f"set {sum(bool(e.concept) for e in entities):,} concepts on {len(entities):,} entities."
    )


def _generate_records(triplet_count: int) -> Iterator[Record]:
    """Yield records of 10 triplets, whose distinct names and edges grow with triplet_count."""
    rng = random.Random(0)
    for number in range(triplet_count // 10):
        disease = rng.randrange(triplet_count // 20)
        concept = Concept(f"C{disease // 2}", f"病{disease // 2}", 1.0) if disease % 3 else None
        subject = EntityAnnotation(f"疾病{disease}", "疾病", concept=concept)
        symptoms = (EntityAnnotation(f"症状{rng.randrange(triplet_count // 5)}") for _ in range(9))
        triplets = [TripletAnnotation(subject, "临床表现", symptom) for symptom in symptoms]
        synonym = EntityAnnotation(f"别名{disease}", "疾病")
        yield Record("", (*triplets, TripletAnnotation(subject, "同义词", synonym)), id=str(number))


@app.command("graph")
def measure_graph(triplet_count: int = 300_000) -> None:
    """Merge a graph of a tenth of TRIPLET_COUNT and one of all, and compare the peak memory."""
    peaks = []
    for count in (triplet_count // 10, triplet_count):
        start = time.process_time()
        with GraphStore() as graph:
            graph.add(_generate_records(count))
            sizes = sum(1 for _ in graph.nodes()), sum(1 for _ in graph.edges())
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
        print(
            f"{count:,} triplets: {sizes[0]:,} nodes, {sizes[1]:,} edges, "
            f"{time.process_time() - start:.1f} CPU seconds"
        )
    print(f"Peak memory grew by a factor of {peaks[1] / peaks[0]:.2f}.")


if __name__ == "__main__":
    run(app)
