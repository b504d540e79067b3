"""Training several configs on one corpus, and tabulating their scores and speeds."""

import re
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..annotations.record import Record
from ..console.log import logger
from ..evaluation.tables import format_percent, format_table
from ..formats.summary import read_labelled
from ..inference.loading import load_pipeline
from ..inference.prediction import predict
from ..scoring.metrics import compute_scores
from ..storage.atomic import open_atomic
from .config import load_config, parse_overrides
from .train import TrainingJob

HEADER = ["Config", "P", "R", "F1", "Training, min", "Training, CPU min", "Texts a second"]


def compare_configs(entries: Sequence[str], job: TrainingJob) -> str:
    """Train each entry that is not yet trained, and return the table that `table.md` gets.

    entries: config names, each with optional settings, such as `quick+vars.cln=false`.
    """
    configs = {}
    for entry in entries:
        name, *settings = entry.split("+")
        overrides = parse_overrides([f"--{setting}" for setting in settings])
        configs[entry] = load_config(name, job.build_overrides() | overrides)
    for path in job.train:
        read_labelled(path, job.format)
    gold = [
        record for path in job.dev for record in read_labelled(path, job.format) if record.labelled
    ]
    rows = []
    for entry, config in configs.items():
        logger.info(f"== {entry}")
        directory = job.output / re.sub(r"[^\w.=+-]", "_", entry).lstrip(".")
        state = replace(job, output=directory, resume=True, if_exists="set-aside").run(
            entry, config
        )
        *scores, speed = _measure_pipeline(directory, gold, job.gpu_id)
        rows.append(
            [entry, *scores, f"{state.seconds / 60:.1f}", f"{state.cpu_seconds / 60:.1f}", speed]
        )
    table = format_table(HEADER, rows)
    with open_atomic(job.output / "table.md", private=False) as stream:
        print(table, file=stream)
    return table


def _measure_pipeline(directory: Path, gold: list[Record], gpu_id: int | None) -> list[str]:
    """Return P, R, F1 and the texts a second, at the pipeline's own threshold."""
    nlp = load_pipeline(str(directory), gpu_id=gpu_id)
    list(predict(nlp, gold[:8]))  # warm-up
    start_time = time.perf_counter()
    predictions = list(predict(nlp, gold))
    speed = len(gold) / (time.perf_counter() - start_time)
    scores = compute_scores(zip(gold, predictions, strict=True))
    prefix = "cmrel_entity_" if scores["cmrel_f"] is None else "cmrel_"
    return [*(format_percent(scores[prefix + measure]) for measure in "prf"), f"{speed:.1f}"]
