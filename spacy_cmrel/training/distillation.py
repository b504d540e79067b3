"""Training a student model on a teacher's scored triplets for unlabelled text."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from ..annotations.alignment import split_record
from ..annotations.record import Record
from ..annotations.serialization import record_to_dict
from ..console.log import logger
from ..console.progress import track_progress
from ..errors import InputError
from ..formats.inputs import read_texts
from ..inference.batching import iter_batches
from ..inference.loading import choose_device, load_trainable, resolve_pipeline_path
from ..pipeline.extractor.component import get_neural_pipes
from ..storage.atomic import open_atomic
from ..text.normalization import has_content
from .run_directory import TrainingState, compute_digest
from .student import STUDENT_CONFIG, build_student_config
from .teachers import MIN_SCORE
from .train import TrainingJob
from .warm_start import validate_init_path

MAX_CHARACTERS = 20_000_000


def distill_pipeline(
    teachers: Sequence[str],
    texts: Path,
    job: TrainingJob,
    *,
    init: str = "",
    text_field: str | None = None,
) -> TrainingState:
    """Train a student on job's gold and on the teachers' labels for texts; return the final state.

    init: the pipeline that the student starts from. Default: the first teacher.
    """
    device = choose_device(job.gpu_id)
    for model in filter(None, (*teachers, init)):
        validate_init_path(model, job.output)
    config = build_student_config(list(teachers), init, job.build_overrides())
    unlabelled = _select_texts(
        read_texts(texts, text_field), job.validate_corpora(STUDENT_CONFIG, config)
    )
    if not any(map(has_content, unlabelled)):
        raise InputError(f"{texts}: no text here is outside the labelled corpora.")
    logger.info(f"{texts}: {len(unlabelled)} texts for the teacher to label.")
    window = config["vars"]["window"]
    teachers_by_path = {}
    for name in teachers:
        digest = compute_digest([resolve_pipeline_path(name)], [window, unlabelled])
        teachers_by_path[job.output / f"teacher-{digest[:12]}.jsonl"] = name
    config["corpora"]["train"]["teacher_labels"] = "${paths.teacher_labels}"
    config["paths"]["teacher_labels"] = list(map(str, teachers_by_path))
    return job.run(
        STUDENT_CONFIG, config, partial(_write_labels, teachers_by_path, unlabelled, window, device)
    )


def _select_texts(records: Iterable[Record], labelled_texts: set[str]) -> list[str]:
    """Return each distinct text that is not in labelled_texts."""
    texts: dict[str, None] = {}
    character_count = 0
    for record in records:
        if record.text not in labelled_texts and record.text not in texts:
            texts[record.text] = None
            if (character_count := character_count + len(record.text)) > MAX_CHARACTERS:
                raise InputError(
                    f"{record.source_location}: the texts exceed {MAX_CHARACTERS:,} characters. "
                    "Give a sample."
                )
    return list(texts)


def _write_labels(
    teachers_by_path: dict[Path, str], texts: list[str], window: int, device: torch.device
) -> None:
    """Write each teacher's labels to its path, unless that exists."""
    for path, teacher in teachers_by_path.items():
        if not path.exists():
            with open_atomic(path) as stream:
                for record in _label_windows(teacher, texts, window, device):
                    data = record_to_dict(record, record.entities)
                    print(json.dumps(data, ensure_ascii=False), file=stream)


def _label_windows(
    teacher: str, texts: list[str], size: int, device: torch.device
) -> Iterator[Record]:
    """Yield one record a window, with uncalibrated scores."""
    nlp = load_trainable(teacher)
    pipe = get_neural_pipes(nlp)[0]
    pipe.to_device(device)
    tracked = track_progress(texts, "Labelling", total=len(texts), unit="doc")
    windows = (window for text in tracked for window in split_record(Record(text), size))
    for batch in iter_batches(windows):
        docs = [nlp.make_doc(window.text) for window in batch]
        yield from map(_remove_offsets, pipe.predict_candidates(docs, MIN_SCORE))


def _remove_offsets(record: Record) -> Record:
    """Return the record by strings. A score belongs to a string, so no mention is a negative."""
    record = replace(record, triplets=tuple(record.deduplicate_triplets().values()))
    record = record.map_entities(lambda entity: entity._replace(span=None))
    return replace(record, entities=tuple(dict.fromkeys(record.entities)))
