"""Progress bars, on standard error."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def track_progress(items: Iterable[Any] | None, label: str, **options: Any) -> tqdm[Any]:
    """Return a tqdm bar over items that appears after two seconds. options are passed to tqdm.

    If standard error is not a terminal, the bar refreshes every 15 seconds.
    """
    interval = 0.2 if sys.stderr.isatty() else 15
    return tqdm(items, label, mininterval=interval, smoothing=0.02, **{"delay": 2, **options})
