"""The trainable encoder, which maps characters to vectors through a BERT-like transformer."""

from collections.abc import Sequence
from functools import cached_property

from torch import Tensor

from ..layers.types import EncoderOutput
from .pretrained.adapter import TransformerHolder
from .pretrained.loading import copy_first_layers, load_encoder, truncate_config
from .pretrained.network import LastHiddenState, get_position_embeddings
from .wordpiece import CharPieceEncoder, get_max_length


class Encoder(TransformerHolder):
    """A transformer that takes one word piece for each character.

    name: The pretrained encoder's directory, or its repository on the Hugging Face Hub.
    layers: How many of its first layers to keep. None keeps all.
    freeze_embeddings: Whether training leaves the word piece embeddings unchanged.
    """

    def __init__(self, name: str, *, layers: int | None, freeze_embeddings: bool) -> None:
        super().__init__(name)
        self.attrs.update(n_layers=layers, freeze_embeddings=freeze_embeddings)

    def load_pretrained(self) -> None:
        """Load the pretrained weights, unless the encoder already has weights."""
        if not self.has_transformer:
            self.set_transformer(*load_encoder(self.pretrained_name, self.attrs["n_layers"]))

    def load_weights_from(self, source: Encoder) -> None:
        """Copy the first layers of the trained encoder `source`, in place of pretrained ones."""
        transformer = copy_first_layers(source.transformer, self.attrs["n_layers"])
        self.set_transformer(transformer, source.tokenizer)

    @property
    def layer_count(self) -> int:
        """The transformer's layer count."""
        return int(self.transformer.config.num_hidden_layers)

    def resolve_layer_count(self, requested_layers: object) -> int:
        """Return `requested_layers`, or all for None. Raise InputError if it is out of range."""
        return int(truncate_config(self.transformer.config, requested_layers).num_hidden_layers)

    @cached_property
    def pieces(self) -> CharPieceEncoder:
        """The table from characters to the tokenizer's piece ids."""
        return CharPieceEncoder(self.tokenizer.get_vocab())

    @property
    def network(self) -> LastHiddenState:
        """The transformer as a function of piece ids and an additive mask."""
        return LastHiddenState(self.transformer)

    @property
    def positions(self) -> Tensor:
        """One vector for each position: (position_count, hidden_size)."""
        return get_position_embeddings(self.transformer)

    @property
    def max_length(self) -> int | None:
        """The length of the longest window, or None before the transformer is loaded."""
        return get_max_length(self.positions) if self.transformer is not None else None

    def encode(self, texts: Sequence[str]) -> EncoderOutput:
        """Return one hidden state for each character of `texts`, which are normalized windows."""
        self.transformer.get_input_embeddings().requires_grad_(not self.attrs["freeze_embeddings"])
        return self.pieces.encode(texts, self.network, self.positions)
