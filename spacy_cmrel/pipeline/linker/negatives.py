"""Simulated mentions that must get no concept. Few files of coded mentions have enough of them."""

import random
import string
from collections.abc import Sequence

_CONJUNCTIONS = ("", "、", ",", "+", "伴", "及", "和", "并", "合并")


def join_mentions(first: str, second: str, rng: random.Random) -> str:
    """Return a mention of two conditions."""
    return first + rng.choice(_CONJUNCTIONS) + second


def sample_fragments(names: Sequence[str], count: int, rng: random.Random) -> list[str]:
    """Return up to count leading parts of names, which resemble entities of other types.

    A table of diagnoses has 芦荟中毒 but not the drug 芦荟, and a table of operations has
    腭裂矫正术 but not the disease 腭裂.
    """
    sampled = rng.choices(names, k=count)
    fragments = [name[: rng.randint(1, len(name) * 2 // 3)] for name in sampled if len(name) > 2]
    return sorted(set(fragments).difference(names))


def sample_unrelated_words(names: Sequence[str], count: int, rng: random.Random) -> list[str]:
    """Return up to count short strings that share only single characters with names."""
    alphabets = [sorted(set("".join(names)))] * 4 + [list(string.ascii_lowercase)]
    words = ["".join(rng.choices(rng.choice(alphabets), k=rng.randint(2, 5))) for _ in range(count)]
    return sorted(set(words).difference(names))
