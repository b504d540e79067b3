"""The architectures that configs can name."""

from collections.abc import Callable
from functools import partial
from typing import Any

from spacy import registry
from thinc.api import Model

from ..errors import InputError
from ..layers.heads import (
    ATTENTION_CLASSES,
    build_casrel,
    build_paper_cascade,
    build_span_cascade,
    build_tplinker,
)
from .int8.encoder import Int8Encoder
from .model import Extractor

HeadBuilder = Callable[..., Any]


@registry.architectures("cmrel.Encoder.v1")
def make_encoder(name: str, layers: int | None = None, freeze_embeddings: bool = True) -> Model:
    """Return the first `layers` layers, or all, of a model on Hugging Face or in a directory."""
    from .encoder import Encoder  # imports transformers, which an optimized pipeline does not need

    return Encoder(name, layers=layers, freeze_embeddings=freeze_embeddings)


@registry.architectures("cmrel.Int8Encoder.v1")
def make_int8_encoder() -> Model:
    """Return the encoder of an optimized pipeline, with no weights yet."""
    return Int8Encoder()


@registry.architectures("cmrel.Extractor.v1")
def make_extractor(
    encoder: Any, head: HeadBuilder, max_width: int = 48, joint_entities: bool = True
) -> Model:
    """Return the model of a `cmrel` component, whose longest entity is max_width characters."""
    return Extractor(encoder, head, max_width=max_width, joint_entities=joint_entities)


def _bind_cascade_options(build: HeadBuilder, cln: bool, attention: str, heads: int) -> HeadBuilder:
    if attention not in (*ATTENTION_CLASSES, "none"):
        raise InputError(f"attention must be talking_heads, multi_head or none; got '{attention}'.")
    return partial(build, cln=cln, attention=attention, head_count=heads)


@registry.architectures("cmrel.SpanCascade.v1")
def make_span_cascade(
    cln: bool = True, attention: str = "talking_heads", heads: int = 48
) -> HeadBuilder:
    """Return the builder of the default head."""
    return _bind_cascade_options(build_span_cascade, cln, attention, heads)


@registry.architectures("cmrel.PaperCascade.v1")
def make_paper_cascade(
    cln: bool = True, attention: str = "talking_heads", heads: int = 48
) -> HeadBuilder:
    """Return the builder of the cascade paper's head."""
    return _bind_cascade_options(build_paper_cascade, cln, attention, heads)


@registry.architectures("cmrel.CasRel.v1")
def make_casrel() -> HeadBuilder:
    """Return the builder of CasRel's head."""
    return build_casrel


@registry.architectures("cmrel.TPLinker.v1")
def make_tplinker() -> HeadBuilder:
    """Return the builder of TPLinker's head."""
    return build_tplinker
