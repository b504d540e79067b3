"""Scoring a config on folds of whole documents."""

import statistics
import tempfile
from pathlib import Path
from typing import Any

from ..console.log import logger
from ..errors import InputError
from ..evaluation.pairing import run_model
from ..evaluation.tables import format_percent, format_table
from ..formats.summary import read_labelled
from ..inference.loading import choose_device, load_pipeline
from ..scoring.metrics import compute_scores
from .config import (
    HOLD_OUT_FOLDS,
    build_corpus_overrides,
    build_fold_overrides,
    load_config,
    translate_config_errors,
)
from .loop import run_training
from .reader import assign_folds

COLUMNS = {
    "cmrel_p": "P",
    "cmrel_r": "R",
    "cmrel_f": "F1",
    "cmrel_mention_f": "Mention F1",
    "cmrel_entity_f": "Entity F1",
}


def cross_validate_config(
    name: str,
    corpus: Path,
    fold_count: int,
    overrides: dict[str, Any],
    *,
    terms: Path | None = None,
    format: str | None = None,
    gpu_id: int | None = None,
) -> dict[str, Any]:
    """Return the main scores' means, their `stdev`, and all the scores of each of the `folds`.

    Each fold's threshold is tuned on a tenth of its training documents, never on the fold.
    """
    records = [record for record in read_labelled(corpus, format) if record.labelled]
    shard_count = fold_count * HOLD_OUT_FOLDS
    shards = assign_folds(records, shard_count)
    if len(set(shards)) < max(fold_count, 4):
        raise InputError(
            f"{corpus}: {len(set(shards))} documents are too few for {fold_count} folds."
        )
    overrides = build_corpus_overrides([corpus], [corpus], format) | overrides
    fold_scores = []
    for fold in range(fold_count):
        logger.info(f"== Fold {fold + 1} of {fold_count}")
        other_shards = [shard for shard in range(shard_count) if shard % fold_count != fold]
        dev = other_shards[::HOLD_OUT_FOLDS]
        train = [shard for shard in other_shards if shard not in dev]
        with tempfile.TemporaryDirectory() as directory, translate_config_errors(name):
            config = load_config(
                name, overrides | build_fold_overrides(shard_count, train=train, dev=dev), terms
            )
            run_training(config, Path(directory), choose_device(gpu_id))
            test = [
                r for r, shard in zip(records, shards, strict=True) if shard % fold_count == fold
            ]
            fold_scores.append(
                compute_scores(*run_model(load_pipeline(directory, gpu_id=gpu_id), test))
            )
    keys = [key for key in COLUMNS if all(scores[key] is not None for scores in fold_scores)]
    means, deviations = (
        {key: summarize(scores[key] for scores in fold_scores) for key in keys}
        for summarize in (statistics.mean, statistics.stdev)
    )
    return {**means, "stdev": deviations, "folds": fold_scores}


def format_fold_table(result: dict[str, Any]) -> str:
    """Return what `cross_validate_config` returned, as a Markdown table."""
    keys = list(result["stdev"])
    rows = [
        *enumerate(result["folds"], 1),
        ("Mean", result),
        ("Standard deviation", result["stdev"]),
    ]
    return format_table(
        ["Fold", *(COLUMNS[key] for key in keys)],
        ([name, *(format_percent(scores[key]) for key in keys)] for name, scores in rows),
    )
