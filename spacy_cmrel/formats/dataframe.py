"""Converting Docs to a pandas DataFrame."""

from typing import Any, Literal

from ..errors import InputError, require_extra
from ..tokens.records import Docs, iter_records
from . import entity_table, triplet_table
from .csv_output import get_passthrough_columns

_TABLES = {"triplets": triplet_table, "entities": entity_table}


def to_dataframe(docs: Docs, rows: Literal["triplets", "entities"] = "triplets") -> Any:
    """Return a pandas DataFrame with the columns of `cmrel extract --to csv` or `--to entities`.

    docs: a Doc, Docs, or the (Doc, id) pairs of `nlp.pipe(..., as_tuples=True)`.
    rows: whether there is one row for each triplet or for each entity.
    """
    if rows not in _TABLES:
        raise InputError(f"rows must be 'triplets' or 'entities'; got {rows!r}.")
    with require_extra("tables"):
        import pandas
    table, data = _TABLES[rows], []
    columns = dict.fromkeys(table.COLUMNS)
    for record in iter_records(docs):
        names = get_passthrough_columns(record.passthrough_fields, table.COLUMNS.__contains__)
        fields = {names[name]: value for name, value in record.passthrough_fields.items()}
        columns.update(fields)
        data += [row | fields for row in table.build_rows(record)]
    return pandas.DataFrame(data, columns=list(columns))
