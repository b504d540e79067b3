"""Label Studio's JSON tasks, with a Labels and a Relations control."""

import re
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, TextIO

from ..annotations.record import EntityAnnotation, Record
from ..errors import Diagnostics
from ..storage.json_values import (
    FieldError,
    dump_json_line,
    get_field,
    get_id,
    get_offsets,
    get_other_fields,
)
from . import jsonl
from .relations import Link, index_entities, resolve_relations
from .source import JsonValue

SEVERAL_ANNOTATIONS = (
    "Tasks with several annotations, read from the ground truth or else the latest"
)
GUESSED_TEXTS = "Tasks with no region and several text fields, read from the longest"


def detect(value: JsonValue) -> bool:
    """Return whether value has an object called `data`, and no `text` of its own."""
    has_data = value.has_keys("data") and isinstance(value.data["data"], dict)
    return has_data and not value.has_keys("text")


def _select_result(task: Any, source_location: str, diagnostics: Diagnostics) -> list[Any] | None:
    """Return the gold items, or None. Predictions count only in a file with no `annotations`."""
    key = "annotations" if "annotations" in task else "predictions"
    completed = [
        item
        for item in get_field(task, key, list, ())
        if get_field(item, "result", list, None) is not None and not item.get("was_cancelled")
    ]
    if len(completed) > 1:
        diagnostics.add(SEVERAL_ANNOTATIONS, source_location, str(len(completed)))
    completed.sort(
        key=lambda item: (bool(item.get("ground_truth")), get_field(item, "updated_at", str, ""))
    )
    return completed[-1]["result"] if completed else None


def _find_text_key(value: JsonValue, regions: list[Any]) -> str:
    """Return the key of the annotated field, which only the labelling config names."""
    data = value.data["data"]
    keys = [key for key, item in data.items() if isinstance(item, str) and key != "id"]
    conventional_keys = {"text", *(get_field(region, "to_name", str, "") for region in regions)}
    is_unclear = len(keys) > 1 and not regions and "text" not in keys
    if not keys or (is_unclear and value.options.texts_only):
        raise FieldError(f"the task's data has no 'text' (its fields are: {', '.join(data)})")
    stated_texts = [get_field(get_field(r, "value", dict), "text", str, "") for r in regions]

    def rank_key(key: str) -> tuple[int, bool, int]:
        match_count = sum(text in data[key] for text in stated_texts)
        return match_count, key in conventional_keys, len(data[key])

    key: str = max(keys, key=rank_key)
    if is_unclear:
        value.options.diagnostics.add(GUESSED_TEXTS, value.source_location, key)
    return key


def _parse_entity(region: Any, text: str) -> EntityAnnotation:
    fields = get_field(region, "value", dict)
    span = get_offsets(fields, "start", "end", len(text))
    substring = text[slice(*span)]
    region_text = get_field(fields, "text", str, substring)
    # The editor saves a line break as a backslash and an n.
    matches = (
        region_text == substring
        or region_text.strip() == re.sub("[\r\n]", r"\\n", substring).strip()
    )
    labels = get_field(fields, "labels", list, ())
    return EntityAnnotation(
        substring if matches else region_text.replace("\\n", "\n"),
        str(labels[0]) if labels else "",
        span,
    )


def _iter_links(relation: Any) -> Iterator[Link]:
    from_id, to_id = (get_field(relation, key, (str, int)) for key in ("from_id", "to_id"))
    direction = get_field(relation, "direction", str, "right")
    for label in get_field(relation, "labels", list, None) or [""]:
        if direction != "left":
            yield from_id, str(label), to_id
        if direction != "right":
            yield to_id, str(label), from_id


def read(value: JsonValue) -> Iterator[Record]:
    """Yield the record of a task, with the other fields of its data as passthrough fields."""
    task, diagnostics = value.data, value.options.diagnostics
    location = value.source_location + (f", task {get_id(task)}" if get_id(task) else "")
    data, result = get_field(task, "data", dict), _select_result(task, location, diagnostics)
    regions = [item for item in result or () if get_field(item, "type", str) == "labels"]
    text_key = value.options.text_field or _find_text_key(value, regions)
    text = get_field(data, text_key, str)
    entities: dict[Hashable, EntityAnnotation] = {
        get_field(region, "id", (str, int), index): _parse_entity(region, text)
        for index, region in enumerate(regions)
    }
    relations = (item for item in result or () if item["type"] == "relation")
    links = (link for relation in relations for link in _iter_links(relation))
    yield Record(
        text,
        resolve_relations(entities, links, location, diagnostics),
        tuple(entities.values()),
        labelled=result is not None,
        id=get_id(data) or get_id(task),
        passthrough_fields=get_other_fields(data, (text_key, *jsonl.OUTPUT_FIELDS)),
    )


def write(records: Iterable[Record], stream: TextIO, diagnostics: Diagnostics) -> None:
    """Write a JSON array of tasks, one a line, with predictions for an annotator to correct."""
    stream.write("[")
    for index, record in enumerate(records):
        stream.write((",\n" if index else "\n") + dump_json_line(_build_task(record, diagnostics)))
    stream.write("\n]\n")


def _build_task(record: Record, diagnostics: Diagnostics) -> dict[str, Any]:
    mentions, links = index_entities(record, diagnostics)
    result: list[Any] = [
        {
            "id": f"e{index}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {
                "start": mention.span[0],
                "end": mention.span[1],
                "text": mention.text,
                "labels": [mention.label],
            },
        }
        for index, mention in enumerate(mentions)
        if mention.span
    ]
    predicates: dict[tuple[int, int], list[str]] = {}  # the editor drops a pair's second relation
    for subject, predicate, object_ in links:
        predicates.setdefault((subject, object_), []).append(predicate)
    result += [
        {
            "type": "relation",
            "from_id": f"e{subject}",
            "to_id": f"e{object_}",
            "direction": "right",
            "labels": labels,
        }
        for (subject, object_), labels in predicates.items()
    ]
    data = {
        **record.passthrough_fields,
        **({"id": record.id} if record.id else {}),  # Label Studio replaces a task's own id
        "text": record.text,
    }
    predictions = [{"model_version": "spacy-cmrel", "result": result}] if record.labelled else []
    return {"data": data, "predictions": predictions}
