"""The heads that configs can name, composed from their layers."""

from functools import partial
from typing import Literal, NamedTuple

from torch import nn

from . import conditioning
from .attention import MultiHeadAttention, TalkingHeadsAttention
from .cascade import Cascade
from .norm import ConditionalLayerNorm
from .pointers import PointerTagger
from .spans import SpanTagger
from .tplinker import TPLinker
from .types import Head

AttentionName = Literal["talking_heads", "multi_head", "none"]
ATTENTION_CLASSES = {"talking_heads": TalkingHeadsAttention, "multi_head": MultiHeadAttention}


class DecoderConfig(NamedTuple):
    """The sizes that depend on the encoder and the corpus. max_width: the longest entity."""

    hidden_size: int
    predicate_count: int
    label_count: int
    max_width: int


def build_span_cascade(
    config: DecoderConfig, *, cln: bool, attention: AttentionName, head_count: int
) -> Head:
    """Return the default head: span taggers around CLN, distances and residual attention."""
    hidden_size = config.hidden_size
    layers: list[nn.Module] = []
    if cln:
        norm = ConditionalLayerNorm(hidden_size=hidden_size, scale=0.1)
        layers.append(conditioning.SubjectLayerNorm(norm))
    layers.append(conditioning.AddDistances(hidden_size=hidden_size))
    if attention != "none":
        block = ATTENTION_CLASSES[attention](hidden_size=hidden_size, head_count=head_count)
        layers.append(conditioning.ResidualAttentionLayer(block, hidden_size=hidden_size))
    build_tagger = partial(SpanTagger, hidden_size=hidden_size, max_width=config.max_width)
    return Cascade(
        subjects=build_tagger(label_count=1),
        layers=layers,
        objects=build_tagger(label_count=config.predicate_count),
        predicate_count=config.predicate_count,
        min_subject_score=0.15,
        every_mention=True,
        negative_subject_rate=0.4,
    )


def build_paper_cascade(
    config: DecoderConfig, *, cln: bool, attention: AttentionName, head_count: int
) -> Head:
    """Return the cascade paper's head: pointer taggers around CLN, positions and attention."""
    hidden_size = config.hidden_size
    layers: list[nn.Module] = []
    if cln:
        layers.append(conditioning.SubjectLayerNorm(ConditionalLayerNorm(hidden_size=hidden_size)))
    layers.append(conditioning.AddPositions())
    if attention != "none":
        block = ATTENTION_CLASSES[attention](hidden_size=hidden_size, head_count=head_count)
        layers.append(conditioning.AttentionLayer(block))
    return _build_pointer_cascade(config, [*layers, conditioning.AddSubject()], every_subject=True)


def build_casrel(config: DecoderConfig) -> Head:
    """Return CasRel's head (Wei et al., 2020)."""
    return _build_pointer_cascade(config, [conditioning.AddSubject()], every_subject=False)


def build_tplinker(config: DecoderConfig) -> Head:
    """Return TPLinker's head (Wang et al., 2020)."""
    return TPLinker(
        hidden_size=config.hidden_size,
        predicate_count=config.predicate_count,
        max_width=config.max_width,
    )


def _build_pointer_cascade(
    config: DecoderConfig, layers: list[nn.Module], *, every_subject: bool
) -> Head:
    build_tagger = partial(
        PointerTagger, hidden_size=config.hidden_size, max_width=config.max_width
    )
    return Cascade(
        subjects=build_tagger(label_count=1),
        layers=layers,
        objects=build_tagger(label_count=config.predicate_count),
        predicate_count=config.predicate_count,
        min_subject_score=0.05,
        every_subject=every_subject,
    )
