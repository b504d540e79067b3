"""Creating the int8 form of a pipeline, and validating it against its source."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

import torch
from spacy.language import Language
from spacy.util import load_model_from_config

from ..annotations.record import Record
from ..console.log import logger
from ..errors import InputError
from ..formats.inputs import read_texts
from ..inference.loading import open_pipeline
from ..ml.int8.export import export_int8_model
from ..pipeline.extractor.component import RelationExtractor, get_neural_pipes
from ..storage.atomic import atomic_path, validate_output_path
from ..storage.paths import get_resource_path
from ..text.model_inputs import iter_model_inputs
from ..text.normalization import has_content, normalize_text

MIN_SIMILARITY = 0.98
MIN_SCORE_AGREEMENT = 0.9
SMOOTHING = 5.0  # added to the sum of the scores, so that a few weak triplets cannot refuse a model
VALIDATION_CHARACTERS = 20_000
SAMPLE_CHARACTERS = 2_500  # from each source of texts, to measure the encoder's activations on
BUNDLED_TEXTS = "assets/sample/dev.jsonl"


class Agreement(NamedTuple):
    """How close an int8 component is to its source."""

    similarity: float  # the mean cosine between the two encoders' vectors for a character
    score_agreement: float  # 1 - Σ|a - b| / Σ(a + b), over the scores of every candidate triplet
    triplet_count: int  # that the source returns

    def __str__(self) -> str:
        return (
            f"vector similarity {self.similarity:.1%} (minimum {MIN_SIMILARITY:.0%}), "
            f"score agreement {self.score_agreement:.1%} (minimum {MIN_SCORE_AGREEMENT:.0%}), "
            f"on texts with {self.triplet_count} triplets"
        )


def write_quantized_pipeline(
    model: str, output: Path, texts: Path | None = None, text_field: str | None = None
) -> None:
    """Write the int8 form of a pipeline, unless its results differ too much from the source's.

    model: a pipeline's directory or package name.
    output: a new or empty directory, or one that this function wrote.
    texts: a file or directory of texts like those to be read. Default: the bundled sample.
    text_field: the field or column of texts that has the text.
    """
    _validate_output_directory(output, [Path(model), *filter(None, [texts])])
    sample = list(_read_first_texts(texts or get_resource_path(BUNDLED_TEXTS), text_field))
    if not sample:
        raise InputError(f"texts must contain a letter or a digit; {texts} has no text.")
    source = open_pipeline(model)
    if not get_neural_pipes(source):
        logger.info(f"{model} has no neural component, so it is written unchanged.")
    with atomic_path(output) as temporary_path:
        quantize_pipeline(source, sample).to_disk(temporary_path)
        for agreement in validate_agreement(source, open_pipeline(str(temporary_path)), sample):
            logger.info(f"Agreement with the source: {agreement}.")
    logger.info(f"Wrote {output}.")


def _validate_output_directory(output: Path, inputs: list[Path]) -> None:
    meta_path = output / "meta.json"
    is_optimized = meta_path.is_file() and b'"cmrel_optimized"' in meta_path.read_bytes()
    if output.is_file() or (output.is_dir() and any(output.iterdir()) and not is_optimized):
        raise InputError(
            f"output {output} exists, and is not an optimized pipeline. Use another path."
        )
    for path in inputs:
        validate_output_path(path, [output])


def _read_first_texts(path: Path, text_field: str | None = None) -> Iterator[str]:
    remaining = VALIDATION_CHARACTERS
    for record in read_texts(path, text_field):
        if has_content(text := record.text[:remaining]):
            yield text
            if not (remaining := remaining - len(text)):
                return


def _sample_windows(texts: Sequence[str], max_length: int) -> list[str]:
    """Return evenly spaced model inputs of the texts, with about SAMPLE_CHARACTERS in all."""
    windows = [
        model_input.text
        for text in texts
        for model_input in iter_model_inputs(normalize_text(text), max_length)
    ]
    return windows[:: 1 + sum(map(len, windows)) // SAMPLE_CHARACTERS]


def quantize_pipeline(nlp: Language, texts: Sequence[str] = ()) -> Language:
    """Return a copy of nlp in which each `cmrel` component runs in int8.

    texts: the int8 ranges are fitted to these and to the bundled sample.
    """
    pipes, config = get_neural_pipes(nlp), deepcopy(nlp.config)
    for pipe in pipes:
        if pipe.model.optimized:
            raise InputError(f"The component '{pipe.name}' is optimized already.")
        model = nlp.config.interpolate()["components"][pipe.name]["model"]
        encoder = {"@architectures": "cmrel.Int8Encoder.v1"}
        config["components"][pipe.name]["model"] = {**model, "encoder": encoder}
    config["paths"] = dict.fromkeys(config["paths"])  # a distributed pipeline names no corpus
    quantized_nlp = load_model_from_config(config, meta=deepcopy(nlp.meta))
    quantized_nlp.meta["cmrel_optimized"] = True
    names = [pipe.name for pipe in pipes]
    quantized_nlp.from_bytes(nlp.to_bytes(exclude=names), exclude=[*names, "config", "meta"])
    # The bundled sample keeps the ranges wide enough when texts are few or alike.
    sources = (list(_read_first_texts(get_resource_path(BUNDLED_TEXTS))), texts)
    for pipe, quantized in zip(pipes, get_neural_pipes(quantized_nlp), strict=True):
        quantized.cfg.update(deepcopy(pipe.cfg))
        windows = (w for source in sources for w in _sample_windows(source, pipe.max_window_length))
        export_int8_model(pipe.model, quantized.model, list(dict.fromkeys(windows)))
    return quantized_nlp


def validate_agreement(
    nlp: Language, quantized_nlp: Language, texts: Sequence[str]
) -> list[Agreement]:
    """Return each component's agreement with its source on texts. Raise InputError if too low."""
    pairs = zip(get_neural_pipes(nlp), get_neural_pipes(quantized_nlp), strict=True)
    agreements = [_compute_agreement(nlp, *pair, texts) for pair in pairs]
    for agreement in agreements:
        similarity, score_agreement, _ = agreement
        if not (similarity >= MIN_SIMILARITY and score_agreement >= MIN_SCORE_AGREEMENT):
            raise InputError(
                f"The int8 model differs too much from its source: {agreement}.\n"
                "Use the source as it is. Nothing was written, so an earlier output is out of date."
            )
    return agreements


def _compute_agreement(
    nlp: Language, reference: RelationExtractor, quantized: RelationExtractor, texts: Sequence[str]
) -> Agreement:
    docs = [nlp.make_doc(text) for text in texts]
    records = reference.predict_candidates(docs)
    expected, actual = _get_scores(records), _get_scores(quantized.predict_candidates(docs))
    difference = sum(abs(expected.get(k, 0) - actual.get(k, 0)) for k in {*expected, *actual})
    return Agreement(
        _compute_similarity(reference, quantized, texts),
        1 - difference / (sum(expected.values()) + sum(actual.values()) + SMOOTHING),
        sum(
            len(reference.calibration(record).filter_by_score(reference.threshold).triplets)
            for record in records
        ),
    )


@torch.no_grad()
def _compute_similarity(
    reference: RelationExtractor, quantized: RelationExtractor, texts: Sequence[str]
) -> float:
    cosines = []
    # In reverse, so that most of them are not the windows that the ranges were fitted to.
    for window in _sample_windows(texts[::-1], reference.max_window_length):
        outputs = (pipe.model.encoder.encode([window]) for pipe in (reference, quantized))
        expected, actual = (output.hidden_states[output.mask] for output in outputs)
        cosines.append(torch.cosine_similarity(expected, actual, dim=1))
    return torch.cat(cosines).mean().item()


def _get_scores(records: Sequence[Record]) -> dict[object, float]:
    return {
        (index, key): triplet.score
        for index, record in enumerate(records)
        for key, triplet in record.deduplicate_triplets().items()
    }
