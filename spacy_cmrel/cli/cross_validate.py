"""`cmrel cross-validate`."""

import json
from typing import Annotated

from typer import Context, Option

from . import options


def cross_validate(
    context: Context,
    config: options.Config,
    corpus: options.Corpus,
    folds: Annotated[int, Option(min=2, help="The number of folds.")] = 5,
    output: options.Metrics = None,
    terms: options.Terms = None,
    format: options.Format = None,
    gpu_id: options.GpuId = None,
) -> None:
    """Score a config on folds of whole documents.

    Settings go as --section.key VALUE. Each fold's threshold is tuned on a tenth of its training
    documents, never on the fold.
    """
    from ..storage.atomic import open_atomic, validate_output_path
    from ..training.config import parse_overrides
    from ..training.cross_validation import cross_validate_config, format_fold_table

    validate_output_path(output, [corpus])
    overrides = parse_overrides(context.args)
    result = cross_validate_config(
        config, corpus, folds, overrides, terms=terms, format=format, gpu_id=gpu_id
    )
    print(format_fold_table(result))
    if output:
        with open_atomic(output, private=False) as stream:
            json.dump(result, stream, ensure_ascii=False, indent=1)
