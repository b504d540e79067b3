"""How time and memory grow at the limits. Each measurement runs in a process of its own.

python benchmarks/limits.py tplinker ENCODER     peak memory of a step on 8 x 300 characters
python benchmarks/limits.py svm MODEL            time for lists of 200 and 2,000 entities
python benchmarks/limits.py assertion MODEL FILE its share of the time, on a text a line
python benchmarks/limits.py convert CORPUS       15,000 and 150,000 sentences to a DocBin
"""

import resource
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import spacy
from spacy.training.initialize import init_nlp

from spacy_cmrel.annotations.record import EntityAnnotation, Record, TripletAnnotation
from spacy_cmrel.formats.corpus import read_corpus
from spacy_cmrel.inference.output import write_corpus
from spacy_cmrel.tokens.examples import make_examples
from spacy_cmrel.training.config import build_corpus_overrides, load_config


def format_peak_memory() -> str:
    """Return this process's peak memory, as text."""
    return f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB"


def measure_cpu_seconds(function: Callable[[], object]) -> float:
    """Return the CPU time of function(), which other processes affect little."""
    start = time.process_time()
    function()
    return time.process_time() - start


def measure_tplinker(encoder: str) -> None:
    """Print the peak memory of a training step on long, densely labelled texts."""
    text = "".join(chr(0x4E00 + i) for i in range(300))
    triplets = tuple(
        TripletAnnotation(
            EntityAnnotation(text[:3]), str(i), EntityAnnotation(text[9 + 6 * i :][:4])
        )
        for i in range(44)
    )
    records = [Record(text, triplets)] * 8
    with tempfile.TemporaryDirectory() as directory:
        write_corpus(records, path := Path(directory, "corpus.jsonl"), "jsonl")
        nlp = init_nlp(
            load_config(
                "tplinker", build_corpus_overrides([path], [path], None) | {"vars.encoder": encoder}
            )
        )
    for _ in range(2):  # the second step has the optimizer's state too
        nlp.update(list(make_examples(nlp, records, with_ents=False)), drop=0.1)
    print(format_peak_memory())


def measure_svm(model: str) -> None:
    """Print the time for each entity of a short list and of a long one."""
    nlp = spacy.load(model)
    nlp("针刺合谷。")
    for count in (200, 2000):
        text = "、".join(islice(cycle(["合谷", "电针", "头痛", "当归"]), count))
        milliseconds = 1000 * measure_cpu_seconds(partial(nlp, text)) / count
        print(f"{count} entities: {milliseconds:.2f} ms each, {format_peak_memory()}")


def measure_assertion(model: str, path: str) -> None:
    """Print the time of `cmrel_assertion` as a share of the other components' time."""
    nlp, docs = spacy.load(model), []
    texts = Path(path).read_text("utf-8").splitlines()
    other_seconds = measure_cpu_seconds(
        lambda: docs.extend(nlp.pipe(texts, disable=["cmrel_assertion"]))
    )
    assertion_seconds = measure_cpu_seconds(
        lambda: list(map(nlp.get_pipe("cmrel_assertion"), docs))
    )
    print(f"cmrel_assertion adds {100 * assertion_seconds / other_seconds:.2f}%")


def measure_convert(path: str) -> None:
    """Print the time and memory to write a DocBin, at two sizes."""
    lines = Path(path).read_text("utf-8").splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as directory:
        source, target = Path(directory, "corpus.jsonl"), Path(directory, "corpus.spacy")
        for count in (15_000, 150_000):
            with source.open("w", encoding="utf-8") as file:
                file.writelines(islice(cycle(lines), count))
            seconds = measure_cpu_seconds(
                lambda: write_corpus(read_corpus(source), target, "spacy")
            )
            print(f"{count} sentences: {seconds:.1f} s, {format_peak_memory()}")


if __name__ == "__main__":
    globals()[f"measure_{sys.argv[1]}"](*sys.argv[2:])
