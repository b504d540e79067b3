"""Loading and compiling the patterns of cues.yml, with the user's additions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import srsly

from ...errors import InputError
from ...text.characters import normalize_characters

ENTITY, BLANK = "\x01", "\x02"  # normalized text has no control characters, so these are free
DIRECTIONS = ("after", "before", "just_after", "just_before")
# How the names of symptoms and lesions end, unlike those of sites and substances.
FINDING_ENDING = (
    "[痛胀热咳嗽晕吐泻肿闷悸慌憋喘痒疹伤炎病癌瘤灶影块]|恶心|乏力|麻木|出血|结节|占位|发红"
)
_MACROS = {"<E>": ENTITY, "<END>": r"""(?=[,;。.!()" \n]|$)"""}
_SKIP_GROUP = "_skip"
_NON_ASCII_WORD = re.compile(r"[^\x00-\x7f\W]+")


class Cue(NamedTuple):
    """A match of a cue's pattern.

    start, end: the range of the cue's own text.
    match_end: the end of the match, which is past `end` where the pattern has <SKIP>.
    direction: one of DIRECTIONS.
    """

    start: int
    end: int
    match_end: int
    direction: str
    assertion: str

    @property
    def is_forward(self) -> bool:
        """Whether the cue applies to the text after it."""
        return self.direction.endswith("before")


class CuePattern(NamedTuple):
    """The compiled patterns of one direction and one assertion."""

    direction: str
    assertion: str
    regex: re.Pattern[str]


def compile_patterns(patterns: Sequence[str], key: str) -> re.Pattern[str]:
    """Return one regular expression for patterns, with macros expanded. key: for messages."""
    joined = "|".join(f"(?:{pattern})" for pattern in patterns)
    for macro, expansion in _MACROS.items():
        joined = joined.replace(macro, expansion)
    numbers = count()
    joined = re.sub("<SKIP>", lambda _: f"(?P<{_SKIP_GROUP}{next(numbers)}>)", joined)
    try:
        return re.compile(joined or "(?!)", re.IGNORECASE if re.search("[A-Z]", joined) else 0)
    except re.error as error:
        raise InputError(
            f"cues.{key} must hold regular expressions; got {patterns[0]!r} ({error.msg})."
        ) from None


def find_cues(patterns: Sequence[CuePattern], text: str) -> list[Cue]:
    """Return the cues in text. Of overlapping ones: the first, the longest, the first listed."""
    cues: list[Cue] = []
    for cue in sorted(_iter_matches(patterns, text), key=lambda cue: (cue.start, -cue.end)):
        if not cues or cue.start >= cues[-1].match_end:
            cues.append(cue)
    return cues


def _iter_matches(patterns: Sequence[CuePattern], text: str) -> Iterator[Cue]:
    for direction, assertion, regex in patterns:
        for match in regex.finditer(text):
            start, match_end = match.span()
            group = match.lastgroup or ""
            end = match.start(group) if group.startswith(_SKIP_GROUP) else match_end
            if start < end and (direction != "just_before" or text.startswith(ENTITY, end)):
                yield Cue(start, end, match_end, direction, assertion)


@cache
def _load_defaults() -> Any:
    return srsly.read_yaml(Path(__file__).with_name("cues.yml"))


def _get_mapping(extra: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    value = extra.get(key, {})
    if not isinstance(value, Mapping):
        raise InputError(f"cues.{key} must map names to lists of patterns; got {value!r}.")
    return value


def _normalize_patterns(value: Any, key: str) -> list[str]:
    """Return the user's patterns, with traditional characters simplified as the text's are."""
    if not isinstance(value, list | tuple) or not all(isinstance(x, str) and x for x in value):
        raise InputError(f"cues.{key} must be a list of non-empty patterns; got {value!r}.")
    for pattern in value:
        compile_patterns([pattern], key)
    return [_NON_ASCII_WORD.sub(lambda m: normalize_characters(m[0]), x) for x in value]


def _validate_keys(extra: Mapping[str, Any], defaults: Mapping[str, Any], name: str) -> None:
    if unknown_keys := set(extra) - set(defaults):
        raise InputError(
            f"The keys of {name} must be among {', '.join(defaults)}; got {min(unknown_keys)!r}."
        )


class Patterns:
    """The built-in patterns, and extra ones with the layout of cues.yml.

    assertions, historical: cues, to match in text with the entities masked.
    unmasked: the cues of assertions, to match in text with no entity masked.
    pseudo: text that looks like a cue and is none.
    terminators: where a scope ends.
    """

    def __init__(self, extra: Mapping[str, Any]) -> None:
        defaults = _load_defaults()
        _validate_keys(extra, defaults, "cues")
        self.pseudo, self.terminators = (
            compile_patterns(_normalize_patterns(extra.get(key, []), key) + defaults[key], key)
            for key in ("false_cues", "endings")
        )
        groups = [
            (direction, assertion, _normalize_patterns(patterns, f"{direction}.{assertion}"))
            for direction in DIRECTIONS
            for assertion, patterns in _get_mapping(extra, direction).items()
        ]
        groups += [(d, name, p) for d in DIRECTIONS for name, p in defaults[d].items()]
        self.assertions = [CuePattern(d, name, compile_patterns(p, d)) for d, name, p in groups]
        self.unmasked = [
            CuePattern(d, name, compile_patterns([x.replace("(?<=<E>)", "") for x in p], d))
            for d, name, p in groups
            if d != "just_before"
        ]
        historical = _get_mapping(extra, "historical")
        _validate_keys(historical, defaults["historical"], "cues.historical")
        self.historical = []
        for direction, patterns in defaults["historical"].items():
            key = f"historical.{direction}"
            regex = compile_patterns(
                _normalize_patterns(historical.get(direction, []), key) + patterns, key
            )
            self.historical.append(CuePattern(direction, "historical", regex))
