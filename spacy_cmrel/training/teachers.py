"""Reading one or more teacher models' labels for the same windows."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..annotations import serialization
from ..annotations.record import Record, TripletAnnotation, TripletKey
from ..storage.decoding import read_lines

MIN_SCORE = 0.1


def read_teachers(paths: Sequence[str]) -> Iterator[Record]:
    """Yield each window with its triplets' mean scores, and the first teacher's entities."""
    for lines in zip(*(read_lines(Path(path)) for path in paths), strict=True):
        records = [serialization.record_from_dict(json.loads(line)) for line in lines]
        triplets: dict[TripletKey, TripletAnnotation] = {}
        for triplet in (triplet for record in records for triplet in record.triplets):
            total = triplets.get(triplet.text_key, triplet._replace(score=0.0))
            triplets[triplet.text_key] = total._replace(
                score=total.score + triplet.score / len(records)
            )
        yield replace(records[0], triplets=tuple(triplets.values())).filter_by_score(MIN_SCORE)
