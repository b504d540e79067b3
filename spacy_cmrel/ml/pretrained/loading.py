"""Loading a pretrained encoder's transformer and tokenizer, whole or its first layers."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

from transformers import MODEL_MAPPING, AutoConfig, AutoModel, BertTokenizer
from transformers.utils import logging

from ...errors import InputError
from ...storage.atomic import atomic_path
from .checkpoint import is_legacy_checkpoint, read_legacy_checkpoint
from .hub import VOCABULARY_FILES, download_config, download_first_file, download_weights
from .network import validate_architecture

REQUIRED_PIECES = ("[CLS]", "[SEP]", "[UNK]", "的")


def load_encoder(
    name: str, layer_count: int | None = None, *, allow_pickle: bool = False
) -> tuple[Any, Any]:
    """Return the transformer, in float32 and evaluation mode, and the tokenizer of an encoder.

    name: A directory, or a repository on the Hugging Face Hub.
    layer_count: How many of the first layers to keep. None keeps all.
    allow_pickle: Whether to read a legacy checkpoint whose SHA-256 is not pinned, which can run
        code.
    """
    directory = download_config(name)
    with _call_transformers(name):
        config = _read_config(directory, layer_count)
        download_first_file(name, directory, VOCABULARY_FILES)
        tokenizer = _load_tokenizer(name, directory, config.vocab_size)
        transformer = _load_transformer(name, directory, config, allow_pickle)
    transformer.config.name_or_path = name  # saved pipelines must not hold the cache's path
    validate_architecture(transformer, name)
    return transformer, tokenizer


def load_encoder_config(name: str, layer_count: int | None = None) -> Any:
    """Return the config of the transformer that `load_encoder` would, without its weights."""
    with _call_transformers(name):
        return _read_config(download_config(name), layer_count)


def save_encoder(name: str, output_directory: Path, *, allow_pickle: bool = False) -> None:
    """Write the encoder `name` as safetensors to `output_directory`, which must be new or empty.

    allow_pickle: As for `load_encoder`.
    """
    if output_directory.exists() and any(output_directory.iterdir()):
        raise InputError(f"output_directory must be new or empty; got '{output_directory}'.")
    parts = load_encoder(name, allow_pickle=allow_pickle)
    with atomic_path(output_directory) as temporary_path:
        for part in parts:
            part.save_pretrained(temporary_path)


def copy_first_layers(source: Any, layer_count: int | None) -> Any:
    """Return a new transformer with the first `layer_count` layers of `source`, or all for None."""
    transformer = AutoModel.from_config(truncate_config(source.config, layer_count))
    transformer.load_state_dict(source.state_dict(), strict=False)
    return transformer


def truncate_config(config: Any, layer_count: object) -> Any:
    """Return a copy of a transformer's `config` with its first `layer_count` layers, or all."""
    available_count = config.num_hidden_layers
    if layer_count is None:
        layer_count = available_count
    if type(layer_count) is not int or not 0 < layer_count <= available_count:
        raise InputError(
            f"vars.layers must be an integer from 1 to {available_count} (the source encoder's "
            f"layer count); got {layer_count!r}."
        )
    config = deepcopy(config)
    config.num_hidden_layers = layer_count
    if getattr(config, "layer_types", None):
        config.layer_types = config.layer_types[:layer_count]
    return config


def _read_config(directory: Path, layer_count: int | None) -> Any:
    config = AutoConfig.from_pretrained(directory, trust_remote_code=False)
    return truncate_config(config, layer_count)


def _load_tokenizer(name: str, directory: Path, embedding_count: int) -> Any:
    # Only the vocabulary is used. Chinese ALBERT and RoFormer models have BERT's, but their
    # model_type selects a tokenizer that needs other files or libraries.
    tokenizer = BertTokenizer.from_pretrained(directory)
    vocabulary = tokenizer.backend_tokenizer.get_vocab(with_added_tokens=False)
    if missing := [piece for piece in REQUIRED_PIECES if piece not in vocabulary]:
        raise InputError(
            f"The encoder '{name}' must have a Chinese BERT vocabulary; it lacks {missing[0]}."
        )
    if (piece_count := max(vocabulary.values()) + 1) > embedding_count:
        raise InputError(
            f"The encoder '{name}' has {piece_count} pieces in its vocabulary, but vocab_size "
            f"{embedding_count} in its config."
        )
    return tokenizer


def _load_transformer(name: str, directory: Path, config: Any, allow_pickle: bool) -> Any:
    path, state_dict = download_weights(name, directory), None
    if is_legacy_checkpoint(path):
        state_dict = read_legacy_checkpoint(path, name, allow_pickle=allow_pickle)
    model_class: Any = MODEL_MAPPING[type(config)]
    transformer, loading_info = model_class.from_pretrained(
        directory if state_dict is None else None,
        config=config,
        state_dict=state_dict,
        output_loading_info=True,
        dtype="float32",  # whatever the weights were saved in
        use_kernels=False,  # on a GPU they download code from the hub, and fail offline
    )
    # transformers would initialize these at random.
    if missing := [key for key in loading_info["missing_keys"] if not key.startswith("pooler.")]:
        raise InputError(f"The encoder '{name}' has no weights for {min(missing)}.")
    return transformer


@contextmanager
def _call_transformers(name: str) -> Iterator[None]:
    """Silence transformers' list of unused weights, and raise InputError for unreadable files."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # safetensors, tokenizers and pickle each have their own
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot load the encoder '{name}': {type(error).__name__}: {cause}"
        ) from error
    finally:
        logging.set_verbosity(verbosity)
