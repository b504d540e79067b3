"""`cmrel evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from ..errors import InputError, require_extra
from . import options


def evaluate(
    corpus: options.Corpus,
    model: Annotated[str | None, Option(help="The pipeline to score.")] = None,
    predictions: Annotated[
        Path | None, Option(help="Another system's output to score, in any corpus format.")
    ] = None,
    output: options.Metrics = None,
    report: Annotated[Path | None, Option(help="An HTML file for plots and errors.")] = None,
    threshold: options.Threshold = None,
    format: options.Format = None,
    gpu_id: options.GpuId = None,
) -> None:
    """Score a pipeline, or a file of predictions, against a labelled corpus."""
    if (model is None) == (predictions is None):
        raise InputError("Give either --model or --predictions.")
    if output and report and output.resolve() == report.resolve():
        raise InputError(f"--output and --report must be different files; got {output} for both.")

    from ..evaluation.evaluate import evaluate_pipeline, evaluate_predictions
    from ..evaluation.tables import format_score_tables
    from ..formats.summary import read_corpus_with_summary, read_labelled
    from ..inference.loading import load_pipeline
    from ..storage.atomic import open_atomic, validate_output_path

    for path in (output, report):
        validate_output_path(path, [corpus, predictions])
    if report:
        with require_extra("report"):
            from ..evaluation.report import render_report
    gold = read_labelled(corpus, format)
    if predictions:
        records = list(read_corpus_with_summary(predictions, None))
        evaluation = evaluate_predictions(gold, records, threshold=threshold)
    else:
        nlp = load_pipeline(str(model), threshold=threshold, gpu_id=gpu_id)
        evaluation = evaluate_pipeline(nlp, gold, with_candidates=report is not None)
    print(format_score_tables(evaluation.scores))
    if output:
        with open_atomic(output, private=False) as stream:
            json.dump(evaluation.scores, stream, ensure_ascii=False, indent=1)
    if report:
        with open_atomic(report) as stream:
            stream.write(render_report(evaluation, title=f"{model or predictions} on {corpus}"))
