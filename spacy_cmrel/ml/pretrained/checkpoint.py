"""Reading checkpoints from before torch 1.6, which only unrestricted unpickling can read."""

import hashlib
import shlex
import zipfile
from pathlib import Path

import torch
from torch import Tensor

from ...errors import InputError
from .hub import PICKLED_WEIGHT_FILE

TRUSTED_CHECKPOINTS = {  # by SHA-256
    "1ded5a5a1c7841dee6e47942f7b5bf2bcf6f73ff19197580f852f7f638f86b35": (
        "hfl/chinese-roberta-wwm-ext"
    ),
}


def is_legacy_checkpoint(path: Path) -> bool:
    """Return whether the weight file `path` is in torch's format from before version 1.6."""
    return path.name == PICKLED_WEIGHT_FILE and not zipfile.is_zipfile(path)


def read_legacy_checkpoint(path: Path, name: str, *, allow_pickle: bool) -> dict[str, Tensor]:
    """Return the state dict in `path`, if its SHA-256 is in TRUSTED_CHECKPOINTS.

    name: The encoder's name, for the error message.
    allow_pickle: Whether to unpickle any other file too, which runs whatever code it holds.
    """
    with path.open("rb") as stream:  # opened once, so that the file hashed is the file unpickled
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
        if not allow_pickle and digest not in TRUSTED_CHECKPOINTS:
            raise InputError(
                f"The encoder '{name}' has a {path.name} that is damaged or from before torch 1.6, "
                f"and its SHA-256 is not a pinned one; got {digest}.\n"
                "Reading it can run code. If you trust its publisher, run `cmrel save-encoder "
                f"{shlex.quote(name)} encoder --allow-pickle`, then set vars.encoder to `encoder`."
            )
        stream.seek(0)
        return torch.load(stream, map_location="cpu", weights_only=False)
