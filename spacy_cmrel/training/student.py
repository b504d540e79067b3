"""A student model's size, and the settings that suit it."""

from typing import Any

from thinc.api import Config

from ..errors import InputError
from ..inference.loading import load_trainable
from ..ml.encoder import Encoder
from ..pipeline.extractor.component import get_neural_pipes
from .config import load_config
from .warm_start import build_warm_start_config

STUDENT_CONFIG = "quick"
DEFAULT_LAYER_COUNT = 6
DISTILLATION_OVERRIDES: dict[str, Any] = {"vars.epochs": 3, "components.cmrel.adversarial": 0.0}
SELF_TRAINING_OVERRIDES: dict[str, Any] = {
    "vars.epochs": 2,
    "vars.learn_rate": 7e-5,
    "components.cmrel.adversarial": 0.5,
    "components.cmrel.masking": 0.15,
}


def build_student_config(teachers: list[str], init: str, overrides: dict[str, Any]) -> Config:
    """Return the student's config. Every teacher is loaded, so a bad one fails before labelling."""
    train_folds = overrides.get("corpora.train.use_folds")
    teacher, *_ = (_load_encoder(name, train_folds) for name in teachers)
    source = _load_encoder(init, train_folds) if init else teacher
    default_count = None if init else min(teacher.layer_count, DEFAULT_LAYER_COUNT)
    layer_count = source.resolve_layer_count(overrides.get("vars.layers", default_count))
    defaults = (
        DISTILLATION_OVERRIDES if layer_count < teacher.layer_count else SELF_TRAINING_OVERRIDES
    )
    overrides = defaults | overrides | {"vars.layers": layer_count}
    return build_warm_start_config(
        load_config(STUDENT_CONFIG, overrides), init or teachers[0], overrides
    )


def _load_encoder(model: str, train_folds: list[int] | None) -> Encoder:
    """Return model's encoder. train_folds: the student's, if the other folds are its dev."""
    nlp = load_trainable(model)
    if train_folds and nlp.config["corpora"].get("train", {}).get("use_folds") != train_folds:
        raise InputError(
            f"Give a dev corpus: {model} did not hold out a part of its corpus, so it may have "
            "learned the part that the student would be scored and tuned on."
        )
    return get_neural_pipes(nlp)[0].model.trainable_encoder
