"""Loading a trained pipeline, and choosing its device."""

from pathlib import Path

import spacy
import torch
from spacy.language import Language
from spacy.util import get_package_path, is_package

from ..console.log import logger
from ..errors import InputError
from ..pipeline.extractor.component import get_neural_pipes
from ..pipeline.relation_pipe import RelationPipe


def get_relation_pipes(nlp: Language) -> list[RelationPipe]:
    """Return the enabled `cmrel` and `cmrel_svm` components."""
    return [pipe for _, pipe in nlp.pipeline if isinstance(pipe, RelationPipe)]


def can_use_gpu(nlp: Language) -> bool:
    """Return whether nlp has a network that is not int8. All other components run on the CPU."""
    return any(not pipe.model.optimized for pipe in get_neural_pipes(nlp))


def choose_device(gpu_id: int | None) -> torch.device:
    """Return the device for gpu_id: a GPU's index, -1 for the CPU, or None for GPU 0 if any."""
    gpu_count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if gpu_id is None:
        gpu_id = 0 if gpu_count else -1
    if gpu_id >= gpu_count:
        raise InputError(
            f"There is no GPU {gpu_id}: gpu_id must be less than the GPU count, {gpu_count}, "
            "or -1 for the CPU."
        )
    return torch.device("cpu") if gpu_id < 0 else torch.device("cuda", gpu_id)


def resolve_pipeline_path(name: str) -> Path:
    """Return the directory that has the pipeline's config.cfg.

    name: a pipeline directory, a training output directory, or an installed package.
    """
    config_paths = [Path(name, "model-best", "config.cfg"), Path(name, "config.cfg")]
    if not any(map(Path.is_file, config_paths)) and name.isidentifier() and is_package(name):
        config_paths = list(get_package_path(name).glob("*/config.cfg"))
    for config_path in config_paths:
        if config_path.is_file():
            return config_path.parent
    raise InputError(f"{name}: neither a pipeline directory nor an installed pipeline.")


def open_pipeline(name: str) -> Language:
    """Return the pipeline, on the CPU. name: as in `resolve_pipeline_path`."""
    directory = resolve_pipeline_path(name)
    try:
        # A package is loaded by its name, since it may register code.
        nlp = spacy.load(directory if Path(name) in (directory, directory.parent) else name)
    except InputError:
        raise
    except (ValueError, AttributeError) as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(
            f"{name}: cannot be opened as a pipeline, and may be damaged: {cause}"
        ) from None
    if not get_relation_pipes(nlp):
        raise InputError(f"{name}: the pipeline has no cmrel or cmrel_svm component.")
    return nlp


def load_pipeline(
    name: str, *, threshold: float | None = None, gpu_id: int | None = None
) -> Language:
    """Return the pipeline, ready for prediction.

    name: as in `resolve_pipeline_path`.
    threshold: the minimum score of a triplet. None keeps the one that training tuned.
    gpu_id: as in `choose_device`.
    """
    device, nlp = choose_device(gpu_id), open_pipeline(name)
    if device.type != "cpu" and get_neural_pipes(nlp) and not can_use_gpu(nlp):
        logger.info(f"{name} is optimized, so runs on the CPU. Its source pipeline can use a GPU.")
    for pipe in get_relation_pipes(nlp):
        pipe.to_device(device)
        if threshold is not None:
            pipe.threshold_override = threshold
    return nlp


def load_trainable(name: str) -> Language:
    """Return a pipeline whose network has float weights. name: as in `resolve_pipeline_path`."""
    nlp = open_pipeline(name)
    if not get_neural_pipes(nlp):
        raise InputError(f"{name}: the pipeline has no cmrel component, so no network.")
    if any(pipe.model.optimized for pipe in get_neural_pipes(nlp)):
        raise InputError(f"{name} is optimized. Use the pipeline that it was made from.")
    return nlp
