"""Downloading an encoder's files from the Hugging Face Hub or its mirror.

transformers only ever sees the local directory. Given a repository's name, it would hide the cause
of a failed download, and ask a conversion service for safetensors whatever `HF_ENDPOINT` is.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from huggingface_hub import constants, hf_hub_download
from huggingface_hub.errors import HFValidationError, RemoteEntryNotFoundError

from ...errors import InputError

CONFIG_FILE = "config.json"
PICKLED_WEIGHT_FILE = "pytorch_model.bin"
VOCABULARY_FILES = ("vocab.txt", "tokenizer.json")
WEIGHT_FILES = (  # in transformers' order of preference
    "model.safetensors",
    "model.safetensors.index.json",
    PICKLED_WEIGHT_FILE,
    "pytorch_model.bin.index.json",
)


def download_config(name: str) -> Path:
    """Return the local directory that holds the config of the encoder `name`.

    name: A directory, which is returned as it is, or a repository on the hub.
    """
    if Path(name).is_dir():
        if not (Path(name) / CONFIG_FILE).is_file():
            raise InputError(f"The encoder directory '{name}' has no {CONFIG_FILE}.")
        return Path(name)
    with _access_hub(name):
        return Path(hf_hub_download(name, CONFIG_FILE)).parent


def download_first_file(name: str, directory: Path, filenames: Sequence[str]) -> Path:
    """Return the path of the first of `filenames` that the encoder `name` has.

    directory: What `download_config` returned. A file that it holds is preferred to a download.
    """
    for filename in filenames:
        if (directory / filename).is_file():
            return directory / filename
    if not Path(name).is_dir():
        with _access_hub(name):
            for filename in filenames:
                with suppress(RemoteEntryNotFoundError):
                    # The cache names a directory after its commit.
                    return Path(hf_hub_download(name, filename, revision=directory.name))
    raise InputError(f"The encoder '{name}' has none of the files {', '.join(filenames)}.")


def download_weights(name: str, directory: Path) -> Path:
    """Return the path of the encoder's weight file, or of its index once every shard is local."""
    path = download_first_file(name, directory, WEIGHT_FILES)
    if path.suffix == ".json":
        for shard in sorted(set(json.loads(path.read_bytes())["weight_map"].values())):
            download_first_file(name, directory, [shard])
    return path


@contextmanager
def _access_hub(name: str) -> Iterator[None]:
    """Disable hf-xet, which bypasses `HF_ENDPOINT`, and raise InputError if a download fails."""
    was_disabled, constants.HF_HUB_DISABLE_XET = constants.HF_HUB_DISABLE_XET, True
    try:
        yield
    except HFValidationError:
        raise InputError(
            f"vars.encoder must be an existing directory or a repository's name; got '{name}'."
        ) from None
    except Exception as error:  # the HTTP client's errors share no base class with the hub's
        raise InputError(
            f"Cannot download the encoder '{name}' from {_redact(constants.ENDPOINT)}: "
            f"{_redact(_describe_cause(error))}\n"
            "Set vars.encoder to a directory or to another repository (such as "
            "google-bert/bert-base-chinese), or set HF_ENDPOINT to a mirror of Hugging Face."
        ) from error
    finally:
        constants.HF_HUB_DISABLE_XET = was_disabled


def _describe_cause(error: BaseException) -> str:
    """Return the type and the first line of the innermost exception that caused `error`."""
    while error.__cause__:
        error = error.__cause__
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line}"


def _redact(message: str) -> str:
    """Return `message` without the user name and password of any URL, such as a proxy's."""
    return re.sub(r"(?<=://)[^/\s]*@", "", message)
