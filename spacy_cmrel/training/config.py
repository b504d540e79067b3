"""Finding a config by name, and applying the command line to it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import srsly
from confection import ConfigValidationError
from spacy.language import DEFAULT_CONFIG
from spacy.util import load_config_from_str
from thinc.api import Config

from ..errors import InputError
from ..storage.decoding import read_text
from ..storage.paths import get_resource_path

CONFIG_DIRECTORY = get_resource_path("configs")
HOLD_OUT_FOLDS = 10


@contextmanager
def translate_config_errors(name: str) -> Iterator[None]:
    """Return a context that raises a ConfigValidationError as a one-line InputError."""
    try:
        yield
    except ConfigValidationError as error:
        messages = [
            f"{'.'.join(map(str, filter(None, [error.parent, *detail['loc']])))}: {detail['msg']}"
            for detail in error.errors or ()
        ]
        cause = "; ".join(messages) or " ".join(str(error).split())
        raise InputError(f"Config {name}: {cause[:400]}") from None


def parse_overrides(args: Sequence[str]) -> dict[str, Any]:
    """Return the overrides in `--section.key VALUE` or `--section.key=VALUE`.

    A value is JSON or else a string.
    `--section.key=` changes nothing, which lets a workflow pass a variable that may be unset.
    """
    overrides, arguments = {}, iter(args)
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if not key.startswith("--") or "." not in key:
            raise InputError(
                f"Unknown option or argument '{argument}'. Settings go as --section.key VALUE."
            )
        if not equals and not (value := next(arguments, "")):
            raise InputError(f"{key} needs a value.")
        if not value:
            continue
        try:
            overrides[key[2:]] = srsly.json_loads(
                value.lower() if value in ("True", "False") else value
            )
        except ValueError:
            overrides[key[2:]] = value
    return overrides


def load_config(name: str, overrides: dict[str, Any], terms: Path | None = None) -> Config:
    """Return a bundled config or a file, with overrides, and an entity ruler if terms is given."""
    names = sorted(path.stem for path in CONFIG_DIRECTORY.glob("*.cfg"))
    path = CONFIG_DIRECTORY / f"{name}.cfg" if name in names else Path(name)
    if not path.is_file():
        raise InputError(f"{name}: no such config. Give a path, or one of: {', '.join(names)}.")
    text = read_text(path)
    with translate_config_errors(name):
        config = load_config_from_str(text)
        if not {"nlp", "components", "corpora", "training"} <= set(config):
            raise InputError(f"{name}: not a spaCy training config.")
        for key in overrides:
            section, _, setting = key.partition(".")
            known = {**DEFAULT_CONFIG.get(section, {}), **config.get(section, {})}
            # Deeper keys are arguments of functions, which spaCy checks itself.
            if setting.partition(".")[0] not in known:
                known_keys = ", ".join(known) or "nothing"
                raise InputError(f"Config {name} has no {key}. Its [{section}] has: {known_keys}.")
        config = load_config_from_str(text, overrides=overrides)
    return _add_entity_ruler(config, terms) if terms else config


def _add_entity_ruler(config: Config, terms: Path) -> Config:
    if not any(
        component.get("factory") == "cmrel_svm" for component in config["components"].values()
    ):
        raise InputError("--terms goes with the svm config. The others find their own entities.")
    patterns = {"@readers": "cmrel.terms.v1", "path": "${paths.terms}"}
    return config.merge(
        {
            "paths": {"terms": str(terms)},
            "nlp": {"pipeline": ["entity_ruler", *config["nlp"]["pipeline"]]},
            "components": {
                "entity_ruler": {"factory": "entity_ruler", "phrase_matcher_attr": "LOWER"}
            },
            "corpora": {"dev": {"gold_entities": False}},
            "initialize": {"components": {"entity_ruler": {"patterns": patterns}}},
        }
    )


def build_corpus_overrides(
    train: Sequence[Path], dev: Sequence[Path], format: str | None
) -> dict[str, Any]:
    """Return the overrides that name the sources. With no dev, a tenth of each is held out."""
    overrides: dict[str, Any] = {
        key: str(paths[0]) if len(paths) == 1 else list(map(str, paths))
        for key, paths in (("paths.train", train), ("paths.dev", dev or train))
    }
    if len(train) > 1:
        overrides["corpora.dev.partial"] = True
    if format:
        overrides |= {"corpora.train.format": format, "corpora.dev.format": format}
    if not dev:
        overrides |= build_fold_overrides(HOLD_OUT_FOLDS, train=range(1, HOLD_OUT_FOLDS), dev=[0])
    return overrides


def build_fold_overrides(fold_count: int, **folds_by_corpus: Sequence[int]) -> dict[str, Any]:
    """Return the overrides with which each named corpus reads only its folds."""
    return {
        f"corpora.{corpus}.{key}": value
        for corpus, folds in folds_by_corpus.items()
        for key, value in (("folds", fold_count), ("use_folds", list(folds)))
    }
