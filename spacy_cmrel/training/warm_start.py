"""Starting a run from a trained pipeline."""

from pathlib import Path
from typing import Any

from thinc.api import Config

from ..errors import InputError
from ..inference.loading import load_trainable, resolve_pipeline_path
from ..pipeline.extractor.component import get_neural_pipes

ARCHITECTURE_KEYS = (
    "vars.encoder",
    "vars.cln",
    "vars.attention",
    "vars.heads",
    "components.cmrel.model",
)


def build_warm_start_config(config: Config, model: str, overrides: dict[str, Any]) -> Config:
    """Return the config with model's architecture, and its settings for the other components.

    The encoder keeps its layers, unless overrides has `vars.layers`.
    """
    if config["components"].get("cmrel", {}).get("factory") != "cmrel":
        raise InputError("Only a config with a cmrel component can start from a trained pipeline.")
    if keys := [key for key in overrides if key.startswith(ARCHITECTURE_KEYS)]:
        raise InputError(f"{keys[0]} cannot be changed: the architecture is that of {model}.")
    source = load_trainable(model)
    pipe, source_components = get_neural_pipes(source)[0], source.config.interpolate()["components"]
    config, architecture = config.copy(), source_components[pipe.name]["model"]
    if "vars.layers" in overrides:
        encoder = pipe.model.trainable_encoder
        architecture["encoder"]["layers"] = encoder.resolve_layer_count(overrides["vars.layers"])
    for name, component in config["components"].items():
        is_overridden = name == "cmrel" or any(
            key.startswith(f"components.{name}.") for key in overrides
        )
        if not is_overridden and source_components.get(name, {}).get("factory") == component.get(
            "factory"
        ):
            config["components"][name] = source_components[name]
    config["components"]["cmrel"]["model"] = architecture
    initialize = {"components": {"cmrel": {"start_from": "${paths.init}"}}}
    return config.merge(
        {"paths": {"init": str(resolve_pipeline_path(model))}, "initialize": initialize}
    )


def validate_init_path(model: str, output: Path) -> None:
    """Raise InputError if training into output would replace model."""
    if resolve_pipeline_path(model).resolve() == (output / "model-best").resolve():
        raise InputError(
            f"{output} holds the pipeline to start from. Use another output directory."
        )
