"""Compiles the word lists and regular expressions of patterns.yml."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from pathlib import Path

import srsly

_REFERENCE = re.compile(r"(?<!\?P)<([a-z_]+)>")


def build_word_pattern(words: Iterable[str]) -> str:
    """Return a regular expression for any of words, which tries the longest first.

    Words are grouped by their first character, since `re` tries alternatives one by one.
    """
    ordered = sorted(set(words), key=lambda word: (word[0], -len(word), word))
    branches = (
        f"{re.escape(initial)}(?:{'|'.join(re.escape(word[1:]) for word in group)})"
        for initial, group in groupby(ordered, key=lambda word: word[0])
    )
    return "|".join(branches)


@cache
def _load_sources() -> dict[str, str]:
    data = srsly.read_yaml(Path(__file__).with_name("patterns.yml"))
    return {
        **{name: build_word_pattern(words.split()) for name, words in data["words"].items()},
        **{name: "|".join(options) for name, options in data["patterns"].items()},
    }


def _expand_references(source: str) -> str:
    return _REFERENCE.sub(
        lambda reference: f"(?:{_expand_references(_load_sources()[reference[1]])})", source
    )


@cache
def compile_pattern(source: str) -> re.Pattern[str]:
    """Return source compiled, with each `<name>` replaced by that entry of patterns.yml."""
    return re.compile(_expand_references(source))
