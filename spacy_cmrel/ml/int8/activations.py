"""Measuring the inputs of an encoder's linear layers on sample texts."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

# Channels share a step up to this quantile of their ranges. Only BERT's few outlier channels get
# a larger one, because a step multiplies that channel's weights, which have seven bits.
SHARED_STEP_QUANTILE = 0.99
RANGE_MARGIN = 1.1  # for values that the sample does not reach


class ActivationStatistics(NamedTuple):
    """A linear layer's input is about `center + step * n`, for an int8 n. Each is (input_size,)."""

    mean: Tensor
    center: Tensor
    step: Tensor


def _summarize(measurements: list[Tensor]) -> ActivationStatistics:
    minima, maxima, sums, counts = torch.stack(measurements, dim=1)
    low, high = minima.amin(0), maxima.amax(0)
    radius = (high - low) / 2
    radius = radius.clamp_min(radius.quantile(SHARED_STEP_QUANTILE).clamp_min(1e-6))
    return ActivationStatistics(
        sums.sum(0) / counts.sum(0), (low + high) / 2, RANGE_MARGIN * radius / 127
    )


@torch.no_grad()
def measure_activations(
    encoder: Any, texts: Sequence[str]
) -> dict[nn.Module, ActivationStatistics]:
    """Return the statistics of the input of each linear layer in the encoder's layers.

    encoder: an Encoder in evaluation mode.
    texts: normalized windows.
    """
    measurements: defaultdict[nn.Module, list[Tensor]] = defaultdict(list)

    def record_input(module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        x = inputs[0][0, : len(text) + 2].float()  # with [CLS] and [SEP], without padding
        counts = torch.full_like(x[0], len(x))
        measurements[module].append(torch.stack([x.amin(0), x.amax(0), x.sum(0), counts]))

    with ExitStack() as hooks:
        for module in encoder.transformer.encoder.modules():
            if isinstance(module, nn.Linear):
                hooks.enter_context(module.register_forward_pre_hook(record_input))
        for text in texts:
            encoder.encode([text])
    return {module: _summarize(values) for module, values in measurements.items()}
