"""What the rules return."""

from typing import NamedTuple

from ...text.normalization import CharRange

DOSE = "剂量"
FREQUENCY = "频次"
ROUTE = "途径"
DURATION = "疗程"
RESULT = "结果"
SIZE = "大小"


class Attribute(NamedTuple):
    """A subject, a predicate and a value, with ranges in the normalized text."""

    subject: CharRange
    predicate: str
    value: CharRange
