"""One timing for speed.py, which prints its wall-clock and CPU seconds as JSON.

python benchmarks/speed_case.py INTERFACE MODEL TEXTS

It uses spaCy's interface only, so that another version of the package can run it too.
"""

import json
import sys
import time
from pathlib import Path

import spacy

MIN_SECONDS = 3  # shorter work is repeated, and the mean is taken

INTERFACES = {
    "pipe": lambda nlp, texts: nlp.pipe(texts),
    "gpu": lambda nlp, texts: nlp.pipe(texts),
    "call": map,
    "processes": lambda nlp, texts: nlp.pipe(texts, n_process=2, batch_size=100),
}


def measure_seconds(interface: str, model: str, path: Path) -> dict[str, float]:
    """Return the seconds to read the triplets of the texts in path, after a warm-up."""
    nlp = spacy.load(model)
    if interface == "gpu":
        import torch

        nlp.get_pipe("cmrel").to_device(torch.device("cuda"))
    with path.open(encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]

    def count_triplets(texts: list[str]) -> int:
        return sum(len(doc._.triplets) for doc in INTERFACES[interface](nlp, texts))

    # Enough characters for several batches, since those have a session of their own.
    count_triplets([texts[0][:200]] * 10 if len(texts) == 1 else texts[:32])
    start, cpu_start, round_count = time.perf_counter(), time.process_time(), 0
    while time.perf_counter() - start < MIN_SECONDS:
        count_triplets(texts)
        round_count += 1
    return {
        "wall": (time.perf_counter() - start) / round_count,
        "cpu": (time.process_time() - cpu_start) / round_count,
    }


if __name__ == "__main__":
    print(json.dumps(measure_seconds(sys.argv[1], sys.argv[2], Path(sys.argv[3]))))
