"""The interface between an extraction job and whatever runs its pipeline.

This module imports spaCy and torch lazily, since a job with worker processes needs neither.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..annotations.schema import Schema
from .batching import Batch

if TYPE_CHECKING:
    from spacy.language import Language


@dataclass(frozen=True)
class PipelineOptions:
    """The arguments of `load_pipeline`."""

    name: str
    threshold: float | None = None
    gpu_id: int | None = None

    def load_pipeline(self) -> Language:
        """Return the pipeline, on its device."""
        from .loading import load_pipeline

        return load_pipeline(self.name, threshold=self.threshold, gpu_id=self.gpu_id)


class PipelineInfo(NamedTuple):
    """What a job must know about its pipeline.

    saved_paths: the files and directories that its config, tokenizer and components are in.
    needs_entities: whether the input must supply the entities.
    schema: the labels and predicates that it was trained on.
    """

    saved_paths: list[Path]
    needs_entities: bool
    schema: Schema


class Predictor(NamedTuple):
    """A loaded pipeline.

    predict_batches: maps batches to their predictions as JSON lines, in order.
    """

    info: PipelineInfo
    predict_batches: Callable[[Iterable[Batch]], Iterable[bytes]]


Backend = Callable[[PipelineOptions], AbstractContextManager[Predictor]]


def get_pipeline_info(nlp: Language, options: PipelineOptions) -> PipelineInfo:
    """Return the PipelineInfo of nlp, which was loaded with options."""
    from .loading import get_relation_pipes, resolve_pipeline_path
    from .prediction import needs_entities

    directory = resolve_pipeline_path(options.name)
    names = ("config.cfg", "tokenizer", *nlp.component_names)
    return PipelineInfo(
        [directory / name for name in names],
        needs_entities(nlp),
        get_relation_pipes(nlp)[-1].schema,
    )


@contextmanager
def run_in_current_process(options: PipelineOptions) -> Iterator[Predictor]:
    """Yield a Predictor that runs in this process. This is the default Backend."""
    from .prediction import predict_json_lines

    nlp = options.load_pipeline()
    predict_batch = partial(predict_json_lines, nlp)
    yield Predictor(get_pipeline_info(nlp, options), partial(map, predict_batch))
