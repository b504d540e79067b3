"""Estimating how long training takes on this machine's CPU, before it starts."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch

from ...formats.corpus import read_corpus
from ...ml.precision import get_training_dtype
from ...ml.pretrained.loading import load_encoder_config
from ..config import load_config, translate_config_errors

MEASUREMENT_SECONDS = 1.0
HEAD_LAYER_EQUIVALENT = 1  # the head's cost, in encoder layers
MATMUL_TIME_FRACTION = 0.7  # of a training run; the rest is elementwise work and evaluation


def measure_matmul_rate() -> float:
    """Return the CPU's floating-point operations a second, in the data type that it trains in."""
    token_count, input_size, output_size = 512, 768, 3072  # a feed-forward layer of BERT
    dtype = get_training_dtype(torch.device("cpu"))
    inputs = torch.ones(token_count, input_size, dtype=dtype)
    weight = torch.ones(output_size, input_size, dtype=dtype)
    torch.nn.functional.linear(inputs, weight)  # the first call compiles a kernel
    call_count, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < MEASUREMENT_SECONDS:
        torch.nn.functional.linear(inputs, weight)
        call_count += 1
    return 2 * token_count * input_size * output_size * call_count / elapsed


@dataclass(frozen=True)
class DurationEstimator:
    """Estimates training time from the operation count of a config's matrix products.

    character_count: The training corpus's length.
    matmul_rate: The CPU's floating-point operations a second.
    """

    character_count: int
    matmul_rate: float

    @classmethod
    def from_corpus(cls, path: Path) -> Self:
        """Return an estimator for the corpus at `path`, on this machine's CPU."""
        return cls(sum(len(record.text) for record in read_corpus(path)), measure_matmul_rate())

    def estimate_seconds(self, config_name: str, overrides: dict[str, Any]) -> float | None:
        """Return a config's rough training time, or None without `cmrel` or an epoch count.

        overrides: Config settings by their dotted keys.
        """
        with translate_config_errors(config_name):
            config = load_config(config_name, overrides).interpolate()
        if not (component := config["components"].get("cmrel")):
            return None
        encoder, epoch_count = component["model"]["encoder"], config["training"]["max_epochs"]
        if not isinstance(epoch_count, int) or epoch_count < 1:
            return None  # training stops at max_steps, or refuses the value
        encoder_config = load_encoder_config(encoder["name"], encoder.get("layers"))
        # A layer has 12 * hidden_size**2 weights. Each takes 2 operations forward, and 4 backward.
        layer_operations = 72 * encoder_config.hidden_size**2
        layer_count = encoder_config.num_hidden_layers + HEAD_LAYER_EQUIVALENT
        pass_count = epoch_count * (2 if component.get("adversarial") else 1)
        operation_count = layer_operations * layer_count * self.character_count * pass_count
        return operation_count / self.matmul_rate / MATMUL_TIME_FRACTION


def format_duration(seconds: float) -> str:
    """Return `seconds` in whole minutes, or from 100 minutes in whole hours."""
    minutes = max(1, round(seconds / 60))
    if minutes >= 100:
        return f"{round(minutes / 60)} hours"
    return "1 minute" if minutes == 1 else f"{minutes} minutes"
