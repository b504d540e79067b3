"""The only module that uses spacy-transformers' internals, which store a transformer for Thinc."""

from typing import Any

from spacy_transformers import TransformerModel
from spacy_transformers.data_classes import HFObjects
from thinc.api import get_torch_default_device


class TransformerHolder(TransformerModel):
    """A Thinc model that serializes a transformer and its tokenizer, which are set later.

    name: The pretrained encoder's directory or repository.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name, get_spans=list)

    @property
    def pretrained_name(self) -> str:
        """The pretrained encoder's directory or repository."""
        return self.attrs["name"]

    @property
    def has_transformer(self) -> bool:
        """Whether a transformer has been set or deserialized."""
        return self.attrs["has_transformer"]

    def set_transformer(self, transformer: Any, tokenizer: Any) -> None:
        """Store `transformer`, moved to Thinc's default device, and its BERT `tokenizer`."""
        vocabulary = tokenizer.get_vocab()
        pieces = {index: piece for piece, index in vocabulary.items()}
        vocabulary_file = "".join(f"{pieces.get(i, '')}\n" for i in range(max(pieces) + 1))
        transformer = transformer.to(get_torch_default_device())
        parts = HFObjects(tokenizer, transformer, vocabulary_file.encode("utf-8"))
        self.attrs["set_transformer"](self, parts)
