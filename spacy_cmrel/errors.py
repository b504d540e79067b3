"""The package's exceptions, and the diagnostics that readers and writers collect."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """An invalid argument or input file. The command line prints it without a traceback."""


class MissingExtraError(InputError):
    """An optional dependency is not installed."""


ErrorHandler = Callable[[Exception], None]  # called by a reader for each invalid record


def raise_error(error: Exception) -> None:
    """Raise error. This is the default ErrorHandler."""
    raise error from None


@contextmanager
def require_extra(extra: str) -> Iterator[None]:
    """Convert a ModuleNotFoundError in the block to a MissingExtraError that names extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"The module {error.name} is not installed. Install spacy-cmrel with the extra "
            f'{extra}; in a checkout, run: pip install ".[{extra}]"'
        ) from None


class Diagnostics:
    """Counts of repaired or skipped inputs by category, with the first max_examples of each."""

    def __init__(self, max_examples: int = 20) -> None:
        self.max_examples = max_examples
        self.counts: Counter[str] = Counter()
        self.examples: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, category: str, source_location: str, detail: str) -> None:
        """Count one occurrence of category, at the file and line in source_location."""
        self.counts[category] += 1
        if len(self.examples[category]) < self.max_examples:
            self.examples[category].append(f"{source_location}: {detail}")

    def format_lines(self) -> Iterator[str]:
        """Yield a line with each category's count, followed by a line for each of its examples."""
        for category, count in self.counts.items():
            yield f"{category}: {count}"
            yield from (f"  {example}" for example in self.examples[category])
            if count > self.max_examples:
                yield f"  and {count - self.max_examples} more"
