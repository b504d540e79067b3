"""A self-contained HTML page with an evaluation's scores and errors."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from jinja2 import Environment, PackageLoader
from plotly.offline import get_plotlyjs

from ..annotations.record import EntityAnnotation, Record, TripletAnnotation
from ..scoring.entities import iter_entity_groups
from ..scoring.metrics import compute_pr_curve
from . import error_analysis, plots, tables
from .error_analysis import PredictionError
from .evaluate import Evaluation

CONTEXT_LENGTH = 150  # characters shown on each side of an entity, at most


def _get_entities(
    annotation: TripletAnnotation | EntityAnnotation | None,
) -> tuple[EntityAnnotation, ...]:
    if isinstance(annotation, TripletAnnotation):
        return annotation.subject, annotation.object
    return (annotation,) if annotation else ()


def _iter_excerpt_segments(text: str, error: PredictionError[Any]) -> Iterator[tuple[str, str]]:
    """Yield the sentences that contain the error's entities, as (text, CSS classes)."""
    highlights = [
        (css_class, *mention.span)
        for css_class, annotation in (("gold", error.gold), ("predicted", error.predicted))
        for entity in _get_entities(annotation)
        if (mention := entity.resolve_offsets(text)) and mention.span
    ]
    offsets = sorted({offset for _, start, end in highlights for offset in (start, end)}) or [0]
    yield text[max(offsets[0] - CONTEXT_LENGTH, 0) : offsets[0]].rpartition("。")[2], ""
    for start, end in pairwise(offsets):
        classes = sorted({name for name, left, right in highlights if left <= start < right})
        if not classes and end - start > 2 * CONTEXT_LENGTH:
            yield f"{text[start : start + CONTEXT_LENGTH]} … {text[end - CONTEXT_LENGTH : end]}", ""
        else:
            yield text[start:end], " ".join(classes)
    yield "".join(text[offsets[-1] : offsets[-1] + CONTEXT_LENGTH].partition("。")[:2]), ""


def _iter_errors(evaluation: Evaluation) -> Iterator[tuple[Record, PredictionError[Any]]]:
    """Yield each error with its gold record, for the scores that the evaluation has."""
    scores, pairs = evaluation.scores, evaluation.pairs
    for (gold, predicted), groups in zip(pairs, iter_entity_groups(pairs), strict=True):
        errors: list[PredictionError[Any]] = []
        if scores["cmrel_f"] is not None:
            errors += error_analysis.classify_triplet_errors(gold, predicted)
        if scores["cmrel_entity_f"] is not None:
            errors += error_analysis.classify_entity_errors(gold.text, *groups)
        if scores["cmrel_assertion_accuracy"] is not None:
            errors += error_analysis.find_assertion_errors(*groups)
        yield from ((gold, error) for error in errors)


def render_report(evaluation: Evaluation, *, title: str) -> str:
    """Return the page. It has a precision-recall curve if the evaluation has candidates."""
    scores = evaluation.scores
    sections = {
        heading: kinds
        for heading, key, kinds in (
            ("Triplet errors", "cmrel_f", error_analysis.TRIPLET_ERROR_KINDS),
            ("Entity errors", "cmrel_entity_f", error_analysis.ENTITY_ERROR_KINDS),
            ("Assertion errors", "cmrel_assertion_accuracy", error_analysis.ASSERTION_ERROR_KINDS),
        )
        if scores[key] is not None
    }
    errors: dict[str, list[Any]] = {kind: [] for kinds in sections.values() for kind in kinds}
    confusions: Counter[tuple[str, str]] = Counter()
    for gold, error in _iter_errors(evaluation):
        segments = list(_iter_excerpt_segments(gold.text, error))
        errors[error.kind].append((gold.source_location, segments, error))
        if error.kind == "Wrong predicate" and error.gold and error.predicted:
            confusions[error.gold.predicate, error.predicted.predicate] += 1
    breakdowns = []
    for key, heading in tables.BREAKDOWNS.items():
        if breakdown := scores[key]:
            if key.endswith("_per_type"):
                breakdown = dict(sorted(breakdown.items(), key=lambda item: -item[1]["gold"]))
            rows = tables.build_breakdown_rows(breakdown)
            breakdowns.append((heading, plots.plot_breakdown(breakdown), rows))
    curve = None
    if evaluation.candidates and scores["cmrel_f"] is not None:
        curve = plots.plot_pr_curve(compute_pr_curve(evaluation.candidates), evaluation.threshold)
    templates = Environment(loader=PackageLoader("spacy_cmrel", "evaluation"), autoescape=True)
    return templates.get_template("report.html").render(
        title=title,
        plotly=get_plotlyjs(),
        document_count=len(evaluation.pairs),
        threshold=evaluation.threshold,
        overall=tables.build_overall_rows(scores),
        assertion_summary=tables.format_assertion_accuracy(scores),
        curve=curve,
        breakdowns=breakdowns,
        confusions=plots.plot_confusions(confusions) if confusions else None,
        sections=sections,
        errors=errors,
    )
