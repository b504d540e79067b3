"""Training a pipeline from a config's name and corpora."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from thinc.api import Config

from ..annotations.alignment import count_cross_window_triplets
from ..console.log import logger
from ..errors import InputError
from ..formats.summary import read_labelled
from ..inference.loading import choose_device
from .config import build_corpus_overrides, load_config, translate_config_errors
from .loggers import format_scores
from .loop import OverwritePolicy, run_training
from .run_directory import TrainingState
from .warm_start import build_warm_start_config, validate_init_path


@dataclass(frozen=True)
class TrainingJob:
    """The inputs and the output of a run.

    train, dev: one path a source. With no dev, a tenth of each training source is held out.
    overrides: config settings by their dotted keys.
    if_exists: what to do with a model in output that is not resumed.
    """

    train: Sequence[Path]
    dev: Sequence[Path]
    output: Path
    overrides: dict[str, Any] = field(default_factory=dict)
    format: str | None = None
    gpu_id: int | None = None
    resume: bool = False
    if_exists: OverwritePolicy = "refuse"

    def build_overrides(self) -> dict[str, Any]:
        """Return the overrides, with those that name the corpora."""
        return build_corpus_overrides(self.train, self.dev, self.format) | self.overrides

    def validate_corpora(self, name: str, config: Config) -> set[str]:
        """Log a summary of each corpus, and return their labelled texts. name: the config's."""
        with translate_config_errors(name):
            window = config.interpolate()["corpora"].get("train", {}).get("window")
        texts: set[str] = set()
        for corpus in (*self.train, *self.dev):
            records = [record for record in read_labelled(corpus, self.format) if record.labelled]
            if not any(record.triplets or record.entities for record in records):
                raise InputError(f"{corpus}: no document has a triplet or an entity.")
            if isinstance(window, int):
                counts = (count_cross_window_triplets(r, window) for r in records if r.triplets)
                if count := sum(counts):
                    logger.warning(
                        f"Triplets whose entities share no window, so are not trained on: {count}"
                    )
            texts.update(record.text for record in records)
        if not self.dev:
            logger.info("No dev corpus: holding out a tenth of the training documents to tune on.")
            if config["paths"].get("init"):
                logger.warning(
                    "If the trained pipeline learned from those, the scores will be too high."
                )
        return texts

    def run(
        self, name: str, config: Config, prepare: Callable[[], None] | None = None
    ) -> TrainingState:
        """Train config, log the result, and return the final state. See `run_training`."""
        device = choose_device(self.gpu_id)
        with translate_config_errors(name):
            state = run_training(
                config,
                self.output,
                device,
                resume=self.resume,
                if_exists=self.if_exists,
                prepare=prepare,
            )
        logger.info(
            f"Best {format_scores(state.best)}. The pipeline is in {self.output / 'model-best'}."
        )
        if state.best_score <= 0:
            logger.warning(
                "The dev score is 0, so this pipeline is of no use. Raise vars.epochs, add "
                "training examples, or check that the dev corpus has the training corpus's labels."
            )
        return state


def train_pipeline(
    name: str, job: TrainingJob, *, init: str = "", terms: Path | None = None
) -> TrainingState:
    """Train the config with this name or path, and return the final state.

    init: a trained pipeline to start from.
    terms: a directory of term lists, for an entity ruler before the SVM.
    """
    choose_device(job.gpu_id)  # an absent GPU fails before the corpora are read
    overrides = job.build_overrides()
    config = load_config(name, overrides, terms)
    if init:
        validate_init_path(init, job.output)
        config = build_warm_start_config(config, init, overrides)
    job.validate_corpora(name, config)
    return job.run(name, config)
