"""The feature groups of a pair. The first seven are from Sun, Huang and Zhang (2017).

Feature strings are hashed, and saved weights are keyed by the hash: never change their spelling.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, groupby

from ...errors import InputError
from .document import Mention, Pair

VERB_WINDOW = 20  # words searched on each side
COMPETITOR_WINDOW = 12  # entities searched on each side
_DISTANCE_BINS = (1, 2, 3, 4, 6, 8, 11, 15, 20, 27, 36, 48, 64, 90)


def _get_roles(pair: Pair) -> tuple[tuple[str, Mention], tuple[str, Mention]]:
    return ("s", pair.subject), ("o", pair.object)


def _get_order(pair: Pair) -> str:
    return "so" if pair.subject is pair.first else "os"


def _count_words_between(pair: Pair) -> int:
    return pair.second.word_index - pair.first.word_index - 1


def _get_mentions_between(pair: Pair) -> list[Mention]:
    return pair.document.mentions[pair.first.mention_index + 1 : pair.second.mention_index]


def _get_item(items: Sequence[str], index: int) -> str:
    return items[index] if 0 <= index < len(items) else ""


def extract_label_features(pair: Pair) -> Iterator[str]:
    """Yield the labels of the two entities, in text order."""
    yield f"first={pair.first.label}"
    yield f"second={pair.second.label}"


def extract_entity_word_features(pair: Pair) -> Iterator[str]:
    """Yield the text and the words of the subject and of the object."""
    for role, mention in _get_roles(pair):
        yield f"{role}={mention.text}"
        yield from (f"{role} has {word}" for word in mention.words)


def extract_context_features(pair: Pair) -> Iterator[str]:
    """Yield the three words on each side of each entity, and their tags."""
    for role, mention in (("1", pair.first), ("2", pair.second)):
        for step in (-3, -2, -1, 1, 2, 3):
            yield f"word{role}{step}={_get_item(pair.document.words, mention.word_index + step)}"
            yield f"tag{role}{step}={_get_item(pair.document.tags, mention.word_index + step)}"


def extract_verb_features(pair: Pair) -> Iterator[str]:
    """Yield the verb nearest to the second entity; in a tie, the one after it."""
    for step in range(1, VERB_WINDOW):
        for index in (pair.second.word_index + step, pair.second.word_index - step):
            tag = _get_item(pair.document.tags, index)
            if index != pair.first.word_index and tag.startswith(("V", "v")):
                yield f"verb={pair.document.words[index]}"
                return


def extract_distance_features(pair: Pair) -> Iterator[str]:
    """Yield the binned number of words between the entities."""
    yield f"distance={bisect_right(_DISTANCE_BINS, _count_words_between(pair))}"


def extract_clause_features(pair: Pair) -> Iterator[str]:
    """Yield whether the entities are in the same clause."""
    yield f"same clause={pair.first.clause_index == pair.second.clause_index}"


def extract_separation_features(pair: Pair) -> Iterator[str]:
    """Yield whether another entity is between them."""
    yield f"separated={pair.second.mention_index - pair.first.mention_index > 1}"


def extract_between_features(pair: Pair) -> Iterator[str]:
    """Yield the words between the entities, and their sequence of labels and punctuation."""
    words = pair.document.masked_words[pair.first.word_index + 1 : pair.second.word_index]
    order = _get_order(pair)
    is_same_sentence = pair.first.sentence_index == pair.second.sentence_index
    selected = words if len(words) <= 24 else words[:12] + words[-12:]
    yield from (f"between{order}{is_same_sentence}={word}" for word in set(selected))
    # Collapse a coordinated list of entities with one label into a single item.
    items = [word for word, _ in groupby(word for word in words if word not in "、和及或与")]
    if len(items) <= 6:
        yield f"path{order}={' '.join(items)}"
    for size in (1, 2):
        yield f"opens{order}={items[:size]}"
        yield f"closes{order}={items[-size:]}"
    shape = [word for word, _ in groupby(w for w in items if w[0] == "<" or w in ",。;:()")]
    yield f"shape{order}={shape if len(shape) <= 5 else (shape[:2], shape[-2:])}"


def _describe_competitor(pair: Pair, mention: Mention, partner: Mention) -> str:
    """Return the proximity of the nearest entity with partner's label, on mention's other side."""
    step = 1 if mention is pair.second else -1
    mentions = pair.document.mentions
    for offset in range(1, COMPETITOR_WINDOW):
        index = mention.mention_index + step * offset
        if 0 <= index < len(mentions) and (other := mentions[index]).label == partner.label:
            in_clause = other.clause_index == mention.clause_index
            in_sentence = other.sentence_index == mention.sentence_index
            is_nearer = abs(other.word_index - mention.word_index) <= _count_words_between(pair)
            return f"{in_clause + in_sentence}{is_nearer}{other.text == partner.text}"
    return "none"


def _get_layout_features(pair: Pair) -> list[str]:
    mentions_between = _get_mentions_between(pair)
    features = [
        f"distance={bisect_right(_DISTANCE_BINS, _count_words_between(pair)) // 2}",
        f"sentences={min(pair.second.sentence_index - pair.first.sentence_index, 3)}",
        f"clauses={bisect_right((1, 2, 3, 5), pair.second.clause_index - pair.first.clause_index)}",
    ]
    for (role, mention), partner in zip(_get_roles(pair), (pair.object, pair.subject), strict=True):
        same_label = [other for other in mentions_between if other.label == mention.label]
        in_other_clause = any(m.clause_index != mention.clause_index for m in same_label)
        in_partner_sentence = any(m.sentence_index == partner.sentence_index for m in same_label)
        features += [
            f"{role} like={min(len(same_label), 3)}",
            f"{role} again={any(other.text == mention.text for other in same_label)}",
            f"{role} elsewhere={in_other_clause}{in_partner_sentence}",
            f"{role} rival={_describe_competitor(pair, mention, partner)}",
        ]
    return features


def extract_competitor_features(pair: Pair) -> Iterator[str]:
    """Yield features of the other entities that could be the subject or the object."""
    order = _get_order(pair)
    return (order + feature for feature in _get_layout_features(pair))


def extract_conjunction_features(pair: Pair) -> Iterator[str]:
    """Yield pairwise combinations of features, which a linear model cannot form."""
    order, layout, masked = _get_order(pair), _get_layout_features(pair), pair.document.masked_words
    yield from (f"{order}{a}&{b}" for a, b in combinations(layout, 2))
    subject, object_ = pair.subject, pair.object
    yield f"{subject.text}&{object_.text}"
    yield f"{subject.text}&{object_.text}&{layout[1]}"
    yield f"{subject.label}&{object_.label}&{order}{layout[1]}"
    yield from (f"{a}&part&{b}" for a in subject.words[-3:] for b in object_.words[-3:])
    yield f"shared={min(len(set(subject.text) & set(object_.text)), 3)}"
    for role, mention in _get_roles(pair):
        before = _get_item(masked, mention.word_index - 1)
        after = _get_item(masked, mention.word_index + 1)
        yield f"{role}={mention.text}&{order}{layout[1]}"
        yield f"{role} after {before}&{order}{layout[1]}"
        yield f"{role} before {after}&{order}{layout[1]}"
        yield f"{role} amid {before} {after}"


# The keys are stored in saved pipelines and configs.
GROUPS: dict[str, Callable[[Pair], Iterator[str]]] = {
    "types": extract_label_features,
    "context": extract_context_features,
    "entity_words": extract_entity_word_features,
    "verb": extract_verb_features,
    "distance": extract_distance_features,
    "clause": extract_clause_features,
    "separation": extract_separation_features,
    "between": extract_between_features,
    "rivals": extract_competitor_features,
    "conjunctions": extract_conjunction_features,
}
TEMPLATES = {"baseline": list(GROUPS)[:2], "paper": list(GROUPS)[:7], "default": list(GROUPS)}


def parse_groups(names: str) -> list[str]:
    """Return the groups that names selects, such as "baseline verb" or "paper -verb"."""
    selected: set[str] = set()
    for minus, name in re.findall(r"(-?)(\w+)", names):
        if name not in GROUPS and name not in TEMPLATES:
            raise InputError(
                f"features must name groups from {', '.join([*TEMPLATES, *GROUPS])}; got {name!r}."
            )
        groups = set(TEMPLATES.get(name, [name]))
        selected = selected - groups if minus else selected | groups
    if not selected:
        raise InputError(f"features must select at least one group; got {names!r}.")
    return [name for name in GROUPS if name in selected]
