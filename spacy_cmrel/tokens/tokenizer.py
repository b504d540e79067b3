"""One token a character. spaCy's own character tokenizer takes time quadratic in the length."""

from collections.abc import Callable

from spacy import registry
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import DummyTokenizer
from spacy.vocab import Vocab


class CharTokenizer(DummyTokenizer):
    """Makes a token of each character, whitespace included."""

    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab

    def __call__(self, text: str) -> Doc:
        """Return the Doc of text."""
        return Doc(self.vocab, words=list(text), spaces=[False] * len(text))


def _create_tokenizer(nlp: Language) -> CharTokenizer:
    return CharTokenizer(nlp.vocab)


@registry.tokenizers("cmrel.CharTokenizer.v1")
def char_tokenizer() -> Callable[[Language], CharTokenizer]:
    """Return the function that creates a pipeline's CharTokenizer."""
    return _create_tokenizer
