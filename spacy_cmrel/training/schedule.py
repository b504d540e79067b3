"""The order of the batches, and the learning rate of each step."""

import random
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from typing import Any

from spacy import registry
from spacy.language import Language
from spacy.training import Example
from spacy.training.loop import create_train_batches
from spacy.util import resolve_dot_names

from ..errors import InputError
from ..ml.wordpiece import get_padded_length
from ..pipeline.relation_pipe import RelationPipe


def _batch_by_length(
    examples: Iterable[Example], size: int | None, max_tokens: int | None
) -> list[list[Example]]:
    lengths = [(get_padded_length(len(example.reference)), example) for example in examples]
    random.shuffle(lengths)
    batches: list[list[Example]] = []
    for length, example in sorted(lengths, key=lambda item: item[0]):
        example_count = len(batches[-1]) + 1 if batches else 0
        if (
            not batches
            or size
            and example_count > size
            or max_tokens
            and example_count * length > max_tokens
        ):
            batches.append([])
        batches[-1].append(example)
    random.shuffle(batches)
    return batches


@registry.batchers("cmrel.batch_by_length.v1")
def make_length_batcher(
    size: int | None = 8, max_tokens: int | None = None
) -> Callable[[Iterable[Example]], list[list[Example]]]:
    """Return a batcher of examples of similar length, whose batches are in random order.

    size: the maximum number of examples in a batch.
    max_tokens: the maximum padded size of a batch that has more than one example.
    """
    if not (size or max_tokens):
        raise InputError(f"The batcher needs a size or max_tokens; got {size} and {max_tokens}.")
    return partial(_batch_by_length, size=size, max_tokens=max_tokens)


def plan_batches(nlp: Language) -> list[tuple[int, list[Example]]]:
    """Return every (epoch, batch) of the run that the pipeline's config describes."""
    config = nlp.config.interpolate()
    training = config["training"]
    if training["max_epochs"] < 1 and training["max_steps"] < 1:
        raise InputError(
            "training.max_epochs (vars.epochs) or training.max_steps must be positive; "
            f"got {training['max_epochs']} and {training['max_steps']}."
        )
    (corpus,) = resolve_dot_names(config, [training["train_corpus"]])
    batcher = registry.resolve({"batcher": training["batcher"]})["batcher"]
    batches = create_train_batches(nlp, corpus, batcher, training["max_epochs"])
    return list(islice(batches, training["max_steps"] or None))


def get_trained_pipes(nlp: Language) -> list[RelationPipe]:
    """Return the relation components that the config does not freeze."""
    frozen = nlp.config["training"]["frozen_components"]
    return [
        pipe for name, pipe in nlp.pipeline if isinstance(pipe, RelationPipe) and name not in frozen
    ]


class Schedule:
    """Sets the learning rate before each step: a linear warm-up, then a linear decay to zero.

    spaCy's own loop does not give `info["steps"]`, and never calls `calibrate`. There, this
    callback calibrates on the dev corpus at each step that ends in an evaluation.
    """

    def __init__(self, warmup: float) -> None:
        self.warmup = warmup
        self.step_count = 0

    def __call__(self, nlp: Language, info: dict[str, Any]) -> None:
        """Prepare the components for the step `info["step"]`."""
        self.step_count = self.step_count or info.get("steps") or len(plan_batches(nlp))
        warmup = (info["step"] + 1) / max(self.warmup * self.step_count, 1)
        decay = (self.step_count - info["step"]) / max((1 - self.warmup) * self.step_count, 1)
        for pipe in get_trained_pipes(nlp):
            pipe.lr_multiplier = max(0.0, min(warmup, decay, 1.0))
        if (
            "steps" not in info
            and info["step"] % nlp.config.interpolate()["training"]["eval_frequency"] == 0
        ):
            calibrate_on_dev(nlp)


def calibrate_on_dev(nlp: Language) -> list[Example]:
    """Calibrate the trained components on the config's dev corpus, and return it annotated."""
    config = nlp.config.interpolate()
    (corpus,) = resolve_dot_names(config, [config["training"]["dev_corpus"]])
    examples = [Example(example.predicted.copy(), example.reference) for example in corpus(nlp)]
    trained_pipes = get_trained_pipes(nlp)
    for _, pipe in nlp.pipeline:
        docs = [example.predicted for example in examples]
        if isinstance(pipe, RelationPipe) and pipe in trained_pipes:
            pipe.set_annotations(docs, pipe.calibrate(examples))
        else:
            processed = (
                pipe.pipe(docs, batch_size=nlp.batch_size)
                if hasattr(pipe, "pipe")
                else map(pipe, docs)
            )
            for example, doc in zip(examples, processed, strict=True):
                example.predicted = doc
    return examples


@registry.callbacks("cmrel.Schedule.v1")
def make_schedule(warmup: float = 0.05) -> Callable[[Language, dict[str, Any]], None]:
    """Return the `before_update` callback. warmup: the fraction of steps that warm up."""
    return Schedule(warmup)
