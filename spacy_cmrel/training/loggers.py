"""The training logger that configs name."""

import sys
from collections.abc import Callable
from typing import IO, Any

from spacy import registry
from spacy.language import Language
from tqdm import tqdm

SCORE_NAMES = {
    "cmrel_f": "dev F1",
    "cmrel_mention_f": "dev mention F1",
    "cmrel_entity_f": "dev entity F1",
}


def format_scores(scores: dict[str, Any]) -> str:
    """Return the main scores, in percent, as one phrase."""
    return ", ".join(
        f"{name} {100 * scores[key]:.2f}"
        for key, name in SCORE_NAMES.items()
        if scores.get(key) is not None
    )


def _set_up_logging(
    nlp: Language, stdout: IO[str] = sys.stdout, stderr: IO[str] = sys.stderr
) -> tuple[Callable[[dict[str, Any] | None], None], Callable[[], None]]:
    def log_step(info: dict[str, Any] | None) -> None:
        if info:
            loss, scores = sum(info["losses"].values()), format_scores(info["other_scores"])
            line = f"Step {info['step']}, epoch {info['epoch'] + 1}: loss {loss:.3f}, {scores}"
            tqdm.write(line, file=stderr)

    return log_step, lambda: None


@registry.loggers("cmrel.ConsoleLogger.v1")
def make_console_logger() -> Callable[..., Any]:
    """Return a logger that writes one line to standard error at each evaluation."""
    return _set_up_logging
