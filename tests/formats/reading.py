"""Reading texts as `extract` does."""

from spacy_cmrel.formats.inputs import Inputs


def read_inputs(path, **options):
    """Return the records at path, and the messages of the errors."""
    errors = []
    records = list(Inputs([path], **options).read(errors.append))
    return records, [str(error) for error in errors]
