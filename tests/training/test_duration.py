"""The estimate of training time on a CPU."""

import pytest

from spacy_cmrel.training.workflows.duration import (
    MATMUL_TIME_FRACTION,
    DurationEstimator,
    format_duration,
)
from tests.ml.encoders import build_transformer, write_encoder


@pytest.mark.parametrize(("adversarial", "pass_count"), [(0.0, 1), (0.5, 2)])
def test_estimate_follows_the_weight_count_of_the_layers_used(tmp_path, adversarial, pass_count):
    transformer = build_transformer(num_hidden_layers=4, intermediate_size=64)
    overrides = {
        "vars.encoder": str(write_encoder(tmp_path, transformer)),
        "vars.layers": 3,
        "vars.epochs": 5,
        "components.cmrel.adversarial": adversarial,
    }
    # The head counts as a fourth layer.
    weight_count = sum(p.numel() for p in transformer.encoder.parameters() if p.ndim == 2)
    expected = 6 * weight_count * 1000 * 5 * pass_count / 1e6 / MATMUL_TIME_FRACTION
    estimator = DurationEstimator(character_count=1000, matmul_rate=1e6)
    assert estimator.estimate_seconds("cascade", overrides) == pytest.approx(expected)


@pytest.mark.parametrize(("config", "overrides"), [("svm", {}), ("cascade", {"vars.epochs": 0})])
def test_config_without_encoder_or_epoch_count_has_no_estimate(config, overrides):
    assert DurationEstimator(1000, 1e6).estimate_seconds(config, overrides) is None


def test_duration_is_rounded_to_minutes_or_hours():
    durations = [format_duration(seconds) for seconds in (2, 1520, 5990, 90_000)]
    assert durations == ["1 minute", "25 minutes", "2 hours", "25 hours"]
