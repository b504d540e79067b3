"""torch's fused AdamW behind Thinc's Optimizer, whose own step takes several times as long."""

from itertools import chain
from typing import Any

import torch
from spacy import registry
from thinc.api import Optimizer

MAX_ENCODER_RATE, MAX_ATTENTION_RATE = 1e-4, 2e-4


class AdamW(Optimizer):
    """`cmrel` components call `step`. To any other, this is Thinc's Adam at the head's rate."""

    def __init__(
        self,
        *,
        encoder_rate: float = 5e-5,
        head_rate: float = 1e-3,
        attention_rate: float = 2e-4,
        weight_decay: float = 0.01,
        grad_clip: float = 1.0,
    ) -> None:
        super().__init__(head_rate, L2=weight_decay, grad_clip=grad_clip, use_averages=False)
        self.rates = {"encoder": encoder_rate, "head": head_rate, "attention": attention_rate}
        self._optimizers: dict[str, torch.optim.AdamW] = {}
        self._pending_states: dict[str, Any] = {}

    def copy_learning_rate(self, other: Optimizer) -> None:
        """Use another optimizer's learning rate, capped where it would erase pretraining."""
        rate = other.learn_rate
        self.rates = {
            "encoder": min(rate, MAX_ENCODER_RATE),
            "head": rate,
            "attention": min(rate, MAX_ATTENTION_RATE),
        }

    def step(
        self,
        pipe_name: str,
        groups: dict[str, list[torch.nn.Parameter]],
        lr_multiplier: float,
        scaler: torch.amp.GradScaler | None,
    ) -> None:
        """Update one component's parameters, which are grouped by the keys of `rates`."""
        groups = {name: group for name, group in groups.items() if group}
        parameters = list(chain(*groups.values()))
        if all(parameter.grad is None for parameter in parameters):
            return
        optimizer = self._get_optimizer(pipe_name, groups)
        for group, name in zip(optimizer.param_groups, groups, strict=True):
            group["lr"] = lr_multiplier * self.rates[name]
        if scaler:
            scaler.unscale_(optimizer)
        if self.grad_clip:
            torch.nn.utils.clip_grad_norm_(parameters, self.grad_clip, foreach=True)
        if scaler:
            scaler.step(optimizer)
            scaler.update()
        else:
            optimizer.step()
        optimizer.zero_grad()

    def _get_optimizer(
        self, pipe_name: str, groups: dict[str, list[torch.nn.Parameter]]
    ) -> torch.optim.AdamW:
        """Return the component's optimizer, which is new if loading replaced the parameters."""
        optimizer = self._optimizers.get(pipe_name)
        current_groups = [group["params"] for group in optimizer.param_groups] if optimizer else []
        current_ids = list(map(id, chain(*current_groups)))
        if not optimizer or current_ids != list(map(id, chain(*groups.values()))):
            optimizer = self._optimizers[pipe_name] = torch.optim.AdamW(
                [{"params": group} for group in groups.values()], weight_decay=self.L2, fused=True
            )
            if pipe_name in self._pending_states:
                optimizer.load_state_dict(self._pending_states.pop(pipe_name))
        return optimizer

    def state_dict(self) -> dict[str, Any]:
        """Return each component's moments, for `load_state_dict`."""
        states = {name: optimizer.state_dict() for name, optimizer in self._optimizers.items()}
        return self._pending_states | states

    def load_state_dict(self, states: dict[str, Any]) -> None:
        """Restore each component's moments at its next step."""
        self._optimizers, self._pending_states = {}, dict(states)


@registry.optimizers("cmrel.AdamW.v1")
def make_adamw(
    learn_rate: float = 5e-5,
    head_rate: float = 1e-3,
    attention_rate: float = 2e-4,
    weight_decay: float = 0.01,
    grad_clip: float = 1.0,
) -> Optimizer:
    """Return the optimizer. `learn_rate` is the encoder's learning rate."""
    return AdamW(
        encoder_rate=learn_rate,
        head_rate=head_rate,
        attention_rate=attention_rate,
        weight_decay=weight_decay,
        grad_clip=grad_clip,
    )
