"""Adding a linker to a saved pipeline."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

import spacy
from spacy.language import Language

from ..console.log import logger
from ..errors import InputError
from ..inference.loading import get_relation_pipes, resolve_pipeline_path
from ..pipeline.linker.component import MODEL_FILE, ConceptLinker
from ..storage.atomic import atomic_path, validate_output_path

_FACTORY = "cmrel_linker"


def write_linked_pipeline(
    model: str,
    output_directory: Path,
    *,
    vocabulary: Path,
    synonyms: Path | None = None,
    labels: Sequence[str] | None = None,
) -> None:
    """Write the pipeline model to output_directory, with a linker as its last component.

    A linker that model has for any of the same labels is replaced; one for other labels stays.

    model: a pipeline directory, a training output directory, or an installed package.
    vocabulary: a table of codes and names.
    synonyms: coded mentions to learn from. They are stored, so the output is then private.
    labels: the entity types to link. Default: all.
    """
    model_directory = resolve_pipeline_path(model)
    _validate_output_directory(output_directory, [model_directory, vocabulary, synonyms])
    nlp = spacy.load(model_directory if Path(model).exists() else model)
    _validate_labels(nlp, labels)
    _remove_overlapping_linkers(nlp, labels)
    names = (f"{_FACTORY}_{number}" if number > 1 else _FACTORY for number in count(1))
    name = next(name for name in names if name not in nlp.component_names)
    linker = nlp.add_pipe(_FACTORY, name, config={"labels": labels and list(labels)})
    assert isinstance(linker, ConceptLinker)
    with atomic_path(output_directory, private=synonyms is not None) as temporary_path:
        linker.initialize(vocabulary=vocabulary, synonyms=synonyms)
        nlp.to_disk(temporary_path)
    logger.info(f"Wrote {output_directory}.")


def _validate_output_directory(directory: Path, inputs: Sequence[Path | None]) -> None:
    is_replaceable = directory.is_dir() and (
        not any(directory.iterdir()) or (directory / _FACTORY / MODEL_FILE).is_file()
    )
    if directory.exists() and not is_replaceable:
        raise InputError(
            f"output_directory must be new, empty or a pipeline with a linker; got {directory}."
        )
    for path in filter(None, inputs):
        if path.resolve().is_relative_to(directory.resolve()):
            raise InputError(f"output_directory {directory} contains the input {path}.")
    validate_output_path(directory, inputs)


def _validate_labels(nlp: Language, labels: Sequence[str] | None) -> None:
    known = {label for pipe in get_relation_pipes(nlp) for label in pipe.schema.labels}
    if not known:  # entities will come from elsewhere
        return
    for name in nlp.pipe_names:
        if "doc.ents" in nlp.get_pipe_meta(name).assigns:
            known.update(nlp.pipe_labels.get(name, ()))
    if unknown := sorted(set(labels or ()) - known):
        raise InputError(
            f"labels must be among the pipeline's entity types ({', '.join(sorted(known))}); "
            f"got {', '.join(unknown)}."
        )


def _remove_overlapping_linkers(nlp: Language, labels: Sequence[str] | None) -> None:
    for name, pipe in list(nlp.components):
        if isinstance(pipe, ConceptLinker) and not (
            labels and pipe.entity_labels and pipe.entity_labels.isdisjoint(labels)
        ):
            logger.info(f"Replacing {name}, which links some of the same entity types.")
            nlp.remove_pipe(name)
