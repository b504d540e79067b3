"""A training run's directory: `model-best`, `training.json` and, until it ends, a checkpoint."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import torch
from spacy.language import Language
from thinc.api import Config

from ..errors import InputError
from ..formats.corpus import find_corpus_files
from ..ml.optimizer import AdamW
from ..storage.archives import split_archive_path
from ..storage.atomic import atomic_path, recover_interrupted_replace, remove_path
from ..storage.discovery import find_files
from ..storage.locks import lock_output


@dataclass
class TrainingState:
    """The content of `training.json`. Its times are of the steps, without evaluation and saving."""

    fingerprint: str
    step: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0  # summed over threads
    best_step: int = 0
    best_score: float = -1.0
    best: dict[str, Any] = field(default_factory=dict)
    finished: bool = False
    history: list[dict[str, Any]] = field(default_factory=list)


def compute_digest(paths: Iterable[Path], data: object) -> str:
    """Return a SHA-256 of JSON data and of corpora or pipelines, independent of their location."""
    digest = hashlib.sha256(json.dumps(data, sort_keys=True).encode())
    for path in paths:
        digest.update(split_archive_path(path)[1].encode())
        is_pipeline = (path / "config.cfg").is_file()
        for file in find_files(path, None) if is_pipeline else find_corpus_files(path):
            for part in (file, file.with_suffix(".txt")) if file.suffix == ".ann" else (file,):
                digest.update(part.read_bytes())
    return digest.hexdigest()


def compute_fingerprint(config: Config) -> str:
    """Return a digest of the settings and of every file that the run reads."""
    settings = config.copy()
    paths, settings["paths"] = settings["paths"], {}
    if labels := paths.get("teacher_labels"):  # may not exist yet; their names are digests
        settings["paths"]["teacher_labels"] = [Path(path).name for path in labels]
    if terms := paths.get("terms"):  # a term file's name is its label
        settings["paths"]["terms"] = [file.name for file in find_files(Path(terms), None)]
    inputs: list[str] = []
    for value in filter(None, map(paths.get, ("train", "dev", "terms", "init"))):
        inputs += value if isinstance(value, list) else [value]
    for arguments in config.interpolate().get("initialize", {}).get("components", {}).values():
        if (schema_file := arguments.get("schema_file")) and Path(schema_file).is_file():
            inputs.append(schema_file)
    return compute_digest(map(Path, inputs), settings)


@contextmanager
def lock_run_directory(path: Path) -> Iterator[None]:
    """Hold an exclusive lock on a run's directory. A new one is deleted if it stays empty."""
    is_new = not path.exists()
    if not is_new and not path.is_dir():
        raise InputError(f"{path} is a file. Name a directory to train into.")
    try:
        with lock_output(path / "training"):
            yield
    finally:
        if is_new:
            with suppress(OSError):
                path.rmdir()


class RunDirectory:
    """Reads and atomically writes the files of one training run."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.best_path = path / "model-best"
        self.state_path = path / "training.json"
        self.checkpoint_path = path / "checkpoint.pt"
        recover_interrupted_replace(self.best_path)

    def load_state(self) -> TrainingState | None:
        """Return the saved state; None if there is no valid one."""
        try:
            return TrainingState(**json.loads(self.state_path.read_text("utf-8")))
        except FileNotFoundError, ValueError, TypeError:
            return None

    def has_model(self) -> bool:
        """Return whether there is a pipeline or a checkpoint."""
        return self.best_path.exists() or self.checkpoint_path.exists()

    def archive_model(self) -> Path:
        """Move the run's files to a new `earlier-N` subdirectory, and return its path."""
        archive = next(p for n in count(1) if not (p := self.path / f"earlier-{n}").exists())
        archive.mkdir()
        for path in (self.best_path, self.checkpoint_path, self.state_path):
            if path.exists():
                path.rename(archive / path.name)
        return archive

    def start_run(self, state: TrainingState) -> None:
        """Delete any checkpoint, and save the initial state."""
        remove_path(self.checkpoint_path)
        self._save_state(state)

    def finish_run(self, state: TrainingState) -> None:
        """Save the state as finished, and delete the checkpoint."""
        state.finished = True
        self._save_state(state)
        remove_path(self.checkpoint_path)

    def _save_state(self, state: TrainingState) -> None:
        with atomic_path(self.state_path) as temporary_path:
            temporary_path.write_text(json.dumps(asdict(state), indent=1), "utf-8")

    def save_best(self, nlp: Language) -> None:
        """Replace `model-best` with the pipeline."""
        with atomic_path(self.best_path) as temporary_path:
            nlp.to_disk(temporary_path)

    def save_checkpoint(self, nlp: Language, optimizer: Any, state: TrainingState) -> None:
        """Save all that resuming needs in one file, so that its parts belong to the same step."""
        checkpoint = {
            "pipeline": torch.frombuffer(bytearray(nlp.to_bytes()), dtype=torch.uint8),
            "optimizer": optimizer.state_dict() if isinstance(optimizer, AdamW) else {},
            "random": [torch.get_rng_state(), *torch.cuda.get_rng_state_all()],
            "progress": asdict(state),
        }
        with atomic_path(self.checkpoint_path) as temporary_path, temporary_path.open("wb") as file:
            try:
                torch.save(checkpoint, file)
            except RuntimeError as error:  # torch's writer hides the OSError of a full disk
                raise OSError(
                    f"Cannot write {self.checkpoint_path}: {error.__context__ or error}"
                ) from None
        self._save_state(state)

    def load_checkpoint(self, nlp: Language, optimizer: Any) -> TrainingState:
        """Restore the pipeline, the optimizer and torch's random state, and return the state."""
        checkpoint = torch.load(self.checkpoint_path, map_location="cpu", weights_only=True)
        nlp.from_bytes(checkpoint["pipeline"].numpy().tobytes())
        if checkpoint["optimizer"]:
            optimizer.load_state_dict(checkpoint["optimizer"])
        torch.set_rng_state(checkpoint["random"][0])
        torch.cuda.set_rng_state_all(checkpoint["random"][1 : 1 + torch.cuda.device_count()])
        return TrainingState(**checkpoint["progress"])
