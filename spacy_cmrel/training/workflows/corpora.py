"""Choosing the training and dev corpora of a workflow."""

from collections.abc import Callable
from pathlib import Path

from ...annotations.record import Record
from ...console.log import logger
from ...inference.output import write_corpus
from ...storage.atomic import validate_output_path
from ..config import HOLD_OUT_FOLDS
from ..reader import assign_folds


def prepare_corpus(
    train_path: Path,
    dev_path: Path | None,
    output_directory: Path,
    read_records: Callable[[Path], list[Record]],
) -> None:
    """Write train.spacy and dev.spacy to `output_directory`.

    dev_path: If None, the dev.* beside a train.* is used, or else a tenth of the documents.
    read_records: Returns the records of a corpus.
    """
    if not dev_path and train_path.stem == "train" and train_path.with_stem("dev").exists():
        dev_path = train_path.with_stem("dev")
    for split in ("train", "dev"):
        validate_output_path(output_directory / f"{split}.spacy", (train_path, dev_path))
    records = [record for record in read_records(train_path) if record.labelled]
    if dev_path:
        splits = {"train": records, "dev": read_records(dev_path)}
    else:
        logger.info("No dev corpus: holding out a tenth of the training documents to tune on.")
        splits = {"train": [], "dev": []}
        for record, fold in zip(records, assign_folds(records, HOLD_OUT_FOLDS), strict=True):
            splits["train" if fold else "dev"].append(record)
    for split, split_records in splits.items():
        write_corpus(split_records, output_directory / f"{split}.spacy", "spacy")
