"""The training loop, with a progress bar, atomic checkpoints and resumption."""

import math
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import repeat
from pathlib import Path
from typing import Any, Literal

import torch
from spacy import registry
from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.scorer import Scorer
from spacy.training import Example
from spacy.training.initialize import init_nlp
from spacy.training.loop import create_before_to_disk_callback, subdivide_batch, update_meta
from spacy.util import fix_random_seed
from thinc.api import Config

from ..console.log import logger
from ..console.progress import track_progress
from ..errors import InputError
from ..inference.loading import get_relation_pipes
from ..pipeline.extractor.component import get_neural_pipes
from .loggers import SCORE_NAMES
from .memory import MallocTuner
from .reader import cache_examples
from .run_directory import RunDirectory, TrainingState, compute_fingerprint, lock_run_directory
from .schedule import calibrate_on_dev, plan_batches

OverwritePolicy = Literal["refuse", "overwrite", "set-aside"]
STEPS_BETWEEN_LOSS_CHECKS = 50  # reading the loss synchronizes a GPU


def run_training(
    config: Config,
    output: Path,
    device: torch.device,
    *,
    resume: bool = False,
    if_exists: OverwritePolicy = "refuse",
    prepare: Callable[[], None] | None = None,
) -> TrainingState:
    """Train the config's pipeline into the directory output, and return the final state.

    if_exists: what to do with a model in output that is not resumed.
    prepare: slow work that must precede training, and is skipped if there is nothing to train.
    """
    with lock_run_directory(output), cache_examples():
        directory, state = RunDirectory(output), TrainingState(compute_fingerprint(config))
        previous = directory.load_state()
        is_same_run = previous is not None and previous.fingerprint == state.fingerprint
        resumes = resume and is_same_run
        if resumes and previous and previous.finished and directory.best_path.exists():
            logger.info(f"{output} is already trained with these settings.")
            return previous
        replaces_model = directory.has_model() and not resumes
        if replaces_model and if_exists == "refuse":
            hint = (
                "--resume to continue it"
                if is_same_run
                else "another --output (its settings or corpus differ)"
            )
            raise InputError(
                f"{output} holds an earlier model. Use {hint}, --set-aside or --overwrite."
            )
        if prepare:
            prepare()
        trainer = Trainer(init_nlp(config), directory, state)
        if replaces_model and if_exists == "set-aside":
            logger.info(f"Moved the earlier model to {directory.archive_model()}.")
        if resumes and directory.checkpoint_path.exists():
            trainer.restore_checkpoint()
        else:
            directory.start_run(state)
        trainer.train(device)
        directory.finish_run(trainer.state)
        return trainer.state


class Trainer:
    """Runs the steps that an initialized pipeline's config describes."""

    def __init__(self, nlp: Language, directory: RunDirectory, state: TrainingState) -> None:
        self.nlp, self.directory, self.state = nlp, directory, state
        training = nlp.config.interpolate()["training"]
        # `nlp.resume_training` reads this section of a saved pipeline without interpolating it.
        nlp.config["training"]["optimizer"] = training["optimizer"]
        self.settings = registry.resolve(training, schema=ConfigSchemaTraining)
        self.optimizer = self.settings["optimizer"]
        fix_random_seed(self.settings["seed"] or 0)
        self.batches = plan_batches(nlp)

    def restore_checkpoint(self) -> None:
        """Load the weights, the optimizer's moments, the random state and the step."""
        self.state = self.directory.load_checkpoint(self.nlp, self.optimizer)
        logger.info(f"Resuming at step {self.state.step} of {len(self.batches)}.")

    def train(self, device: torch.device) -> None:
        """Run the remaining steps on device, evaluating after each interval and at the end."""
        state, step_count = self.state, len(self.batches)
        for pipe in get_relation_pipes(self.nlp):
            pipe.to_device(device)
        dropout = self.settings["dropout"]
        dropouts = repeat(dropout) if isinstance(dropout, (float, int)) else dropout
        interval, patience = (
            self.settings["eval_frequency"] or step_count,
            self.settings["patience"],
        )
        log_step, finalize_logger = self.settings["logger"](self.nlp, sys.stdout, sys.stderr)
        with track_progress(
            None, "Training", total=step_count, initial=state.step, unit="step", delay=0
        ) as bar:

            def report_step() -> None:
                bar.update()
                log_step(None)

            while state.step < step_count:
                losses = self._run_steps(
                    min(state.step + interval, step_count), dropouts, device, report_step
                )
                log_step(self._evaluate(losses))
                if state.step == step_count or 0 < patience <= state.step - state.best_step:
                    break
                self.directory.save_checkpoint(self.nlp, self.optimizer, state)
        finalize_logger()

    def _run_steps(
        self,
        end: int,
        dropouts: Iterator[float],
        device: torch.device,
        report_step: Callable[[], None],
    ) -> dict[str, float]:
        """Train up to the step end, and return each component's mean loss."""
        state, start, malloc_tuner = self.state, self.state.step, MallocTuner()
        start_time, start_cpu_time = time.perf_counter(), time.process_time()
        losses: dict[str, Any] = {
            pipe.name: torch.zeros((), device=device) for pipe in get_neural_pipes(self.nlp)
        }
        for epoch, batch in self.batches[start:end]:
            if before_update := self.settings["before_update"]:
                before_update(
                    self.nlp, {"step": state.step, "epoch": epoch, "steps": len(self.batches)}
                )
            self._update(batch, next(dropouts), losses)
            state.step += 1
            report_step()
            malloc_tuner.trim_if_due(state.step)
            is_checked = state.step == end or state.step % STEPS_BETWEEN_LOSS_CHECKS == 0
            if is_checked and not all(map(math.isfinite, losses.values())):
                raise InputError(f"Diverged by step {state.step}. Lower vars.learn_rate.")
        state.seconds += time.perf_counter() - start_time
        state.cpu_seconds += time.process_time() - start_cpu_time
        return {name: float(loss) / (end - start) for name, loss in losses.items()}

    def _update(self, batch: list[Example], dropout: float, losses: dict[str, Any]) -> None:
        frozen = self.settings["frozen_components"]
        for examples in subdivide_batch(batch, self.settings["accumulate_gradient"]):
            self.nlp.update(
                examples,
                drop=dropout,
                losses=losses,
                sgd=False,  # type: ignore[arg-type]
                exclude=frozen,
                annotates=self.settings["annotating_components"],
            )
        for name, pipe in self.nlp.pipeline:
            if name not in frozen and getattr(pipe, "is_trainable", False):
                pipe.finish_update(self.optimizer)  # type: ignore[attr-defined]
        self.optimizer.step_schedules()

    def _evaluate(self, losses: dict[str, float]) -> dict[str, Any]:
        """Calibrate and score on dev, save the best pipeline, and return the log entry."""
        state = self.state
        scores = Scorer(self.nlp).score(calibrate_on_dev(self.nlp))
        scores = {key: value for key, value in scores.items() if value is not None}
        score = _compute_weighted_score(scores, self.settings["score_weights"])
        main_scores = {key: scores.get(key) for key in SCORE_NAMES}
        state.history.append({"step": state.step, "loss": sum(losses.values()), **main_scores})
        if score > state.best_score:
            state.best_score, state.best_step = score, state.step
        info = {
            "epoch": self.batches[state.step - 1][0],
            "step": state.step,
            "score": score,
            "other_scores": scores,
            "losses": Counter(losses),
            "checkpoints": [(state.best_score, state.best_step)],
            "seconds": int(state.seconds),
            "words": sum(
                len(example) for _, batch in self.batches[: state.step] for example in batch
            ),
        }
        if score == state.best_score:  # of equal scores, keep the model that trained longer
            state.best = main_scores
            update_meta(self.settings, self.nlp, info)
            before_to_disk = create_before_to_disk_callback(self.settings["before_to_disk"])
            self.directory.save_best(before_to_disk(self.nlp))
        return info


def _compute_weighted_score(scores: dict[str, Any], weights: dict[str, float | None]) -> float:
    """Return the weighted sum; or the entity F1, if dev has no annotations that have a weight."""
    terms = [weight * scores[key] for key, weight in weights.items() if weight and key in scores]
    return sum(terms) if terms else scores.get("cmrel_entity_f", 0.0)
