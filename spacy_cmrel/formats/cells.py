"""What the readers of delimited text and of workbooks share."""

from collections.abc import Callable, Iterator

MAX_HEADER_ROW = 50  # the header may be below titles, within this many rows

HeaderPredicate = Callable[[list[str]], bool]
Table = Iterator[tuple[str, list[str]]]  # each row's line and cells, the header first


class InvalidCell(str):
    """A cell with no usable value. The string is an error value such as #REF!, or a description."""

    __slots__ = ()
