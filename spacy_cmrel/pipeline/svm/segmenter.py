"""Words and their tags, from a Chinese spaCy pipeline with pkuseg and a tagger."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy_pkuseg import Preprocesser

from ...errors import InputError
from ...text.normalization import CharRange

_INSTALL_HINT = (
    "Run `python -m spacy download zh_core_web_sm`, or install conda-forge's "
    "spacy-model-zh_core_web_sm, or set words to such a pipeline's directory."
)
_REQUIRED_COMPONENTS = ("tok2vec", "tagger")
_UNUSED_COMPONENTS = ("parser", "senter", "ner", "attribute_ruler")
_CHUNK_LENGTH = 1000  # in characters or words; pkuseg is quadratic in the length of its input


class Word(NamedTuple):
    """A word with its part-of-speech tag and its offset in the normalized text."""

    text: str
    tag: str
    start: int


def _resolve_pipeline(name: str) -> str | Path:
    """Return name, or the data directory inside it if it is an installed package's directory."""
    directory = Path(name)
    if spacy.util.is_package(name) or (directory / "config.cfg").exists():
        return name
    configs = sorted(directory.glob("*-*/config.cfg"))  # spaCy's layout is NAME/NAME-VERSION/
    return configs[-1].parent if configs else name


class Segmenter:
    """Wraps a serialized pipeline, `state`, so that a trained SVM contains its own copy."""

    def __init__(self, state: dict[str, Any]) -> None:
        self.state = state

    def __reduce__(self) -> tuple[Any, ...]:
        return Segmenter, (self.state,)

    @classmethod
    def load(cls, name: str) -> Segmenter:
        """Return a Segmenter for the spaCy pipeline with this package name or directory."""
        try:
            nlp = spacy.load(_resolve_pipeline(name), exclude=_UNUSED_COMPONENTS)
        except OSError:
            raise InputError(
                f"words must name a spaCy pipeline; got {name!r}.\n{_INSTALL_HINT}"
            ) from None
        if getattr(nlp.tokenizer, "pkuseg_seg", None) is None or "tagger" not in nlp.pipe_names:
            raise InputError(
                f"words must have a pkuseg tokenizer and a tagger; got {name!r}.\n{_INSTALL_HINT}"
            )
        for component_name in set(nlp.component_names) - set(_REQUIRED_COMPONENTS):
            nlp.remove_pipe(component_name)
        return cls({"config": nlp.config.to_str(), "data": nlp.to_bytes()})

    @cached_property
    def nlp(self) -> Language:
        """The deserialized pipeline."""
        config = spacy.util.load_config_from_str(self.state["config"])
        return spacy.util.load_model_from_config(config).from_bytes(self.state["data"])

    def segment(self, text: str) -> list[str]:
        """Return the words of text."""
        return self._configure_pkuseg(()).cut(text)

    def tag_words(self, text: str, entity_ranges: Sequence[CharRange]) -> list[Word]:
        """Return the tagged words of text.

        Each of entity_ranges is one word, and its string is added to pkuseg's user dictionary.
        """
        pkuseg = self._configure_pkuseg([text[start:end] for start, end in entity_ranges])
        positioned_words: list[tuple[str, int]] = []

        def segment_range(position: int, end: int) -> Iterator[tuple[str, int]]:
            for chunk_start in range(position, end, _CHUNK_LENGTH):
                for word in pkuseg.cut(text[chunk_start : min(chunk_start + _CHUNK_LENGTH, end)]):
                    position = text.index(word, position)
                    yield word, position
                    position += len(word)

        previous_end = 0
        for start, end in entity_ranges:
            positioned_words += [*segment_range(previous_end, start), (text[start:end], start)]
            previous_end = end
        positioned_words += segment_range(previous_end, len(text))
        with self.nlp.memory_zone():
            chunks = (
                Doc(
                    self.nlp.vocab,
                    words=[word for word, _ in positioned_words[i : i + _CHUNK_LENGTH]],
                )
                for i in range(0, len(positioned_words), _CHUNK_LENGTH)
            )
            tags = [token.tag_ for doc in self.nlp.pipe(chunks, batch_size=4) for token in doc]
        return [
            Word(word, tag, start)
            for (word, start), tag in zip(positioned_words, tags, strict=True)
        ]

    def _configure_pkuseg(self, terms: Sequence[str]) -> Any:
        pkuseg = self.nlp.tokenizer.pkuseg_seg  # type: ignore[union-attr]
        pkuseg.preprocesser = Preprocesser(sorted({term for term in terms if len(term) > 1}))
        return pkuseg
