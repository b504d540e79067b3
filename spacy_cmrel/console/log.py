"""The package's logger, and the handler that the command line gives it."""

import logging
import sys

logger = logging.getLogger("spacy_cmrel")


class ProgressBarHandler(logging.Handler):
    """Write messages to standard error, above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        """Write the formatted record as one line."""
        from tqdm import tqdm  # not at module level, which `cmrel --help` executes

        tqdm.write(self.format(record), file=sys.stderr)


_HANDLER = ProgressBarHandler()


def configure_console_logging() -> None:
    """Send the package's messages of level INFO and above to standard error."""
    logger.addHandler(_HANDLER)
    logger.setLevel(logging.INFO)
