"""The user's codes and names, and the coded mentions that the linker learns from."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from ...errors import InputError
from ...graph.names import get_name_key

MIN_AGREEMENT = 0.9  # of the rows of one mention, for their commonest answer to count alone
NOT_IN_VOCABULARY = -1
Answer = tuple[int, ...]  # concept indices, among which may be NOT_IN_VOCABULARY

_PUNCTUATION = str.maketrans("【】〔〕—–", "[][]--", '"')
# ICD-10 allows a morphology code or an asterisk code only in addition to a primary code.
_SUPPLEMENTARY_CODE = re.compile(r"M\d{4,}/\d|[^+†]*\*")
_CATEGORY_CODE = re.compile(r"[A-Z]\d\d(?:\.\d)?[+†*]?")
_CODE_PUNCTUATION = re.compile(r"[.+†*]")


def normalize_name(name: str) -> str:
    """Return the form in which a mention and a name are compared."""
    return get_name_key(name).translate(_PUNCTUATION)


def _get_prefixes(stems: Iterable[str]) -> set[str]:
    return {stem[:length] for stem in stems for length in range(len(stem))}


def _select_codes(codes: Sequence[str]) -> list[str]:
    """Return the codes of one name, without categories of another and supplementary codes."""
    if len(codes) == 1:
        return list(codes)
    primary = [code for code in codes if not _SUPPLEMENTARY_CODE.fullmatch(code)] or codes
    stems = {_CODE_PUNCTUATION.sub("", code): code for code in primary}
    prefixes = _get_prefixes(stems)
    return [code for stem, code in stems.items() if stem not in prefixes]


class Vocabulary:
    """Concepts, one for each code, from (code, name) entries.

    The first name of a code is its standard name, and later ones are synonyms. A name that has
    a category's code and a more specific one takes the latter.

    codes, names: each concept's code and standard name.
    concepts_by_name: from a normalized name to its concepts, which are several if it is ambiguous.
    """

    def __init__(self, entries: Iterable[tuple[str, str]]) -> None:
        spellings_by_key: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for code, name in entries:
            if not (code and (key := normalize_name(name))):
                raise InputError(f"A vocabulary entry needs a code and a name; got {code, name}.")
            spellings_by_key[key].setdefault(code, name)
        if not spellings_by_key:
            raise InputError("vocabulary must have at least one entry; got 0.")
        self.codes: list[str] = []
        self.names: list[str] = []
        self.concepts_by_name: dict[str, Answer] = {}
        self._concepts_by_code: dict[str, Answer] = {}
        indices: dict[str, int] = {}
        for key, spellings in spellings_by_key.items():
            codes = _select_codes(list(spellings))
            for code in codes:
                if indices.setdefault(code, len(indices)) == len(self.codes):
                    self.codes.append(code)
                    self.names.append(spellings[code])
            self.concepts_by_name[key] = tuple(indices[code] for code in codes)
            for code in spellings:
                self._concepts_by_code.setdefault(code.upper(), self.concepts_by_name[key])
        self._concepts_by_code |= {code.upper(): (index,) for code, index in indices.items()}

    def find_concepts(self, code_or_name: str) -> Answer:
        """Return the indices of the concepts with this code or name; empty if there is none."""
        by_code = self._concepts_by_code.get(code_or_name.strip().upper())
        return by_code or self.concepts_by_name.get(normalize_name(code_or_name), ())

    def resolve_synonyms(self, synonyms: Iterable[tuple[str, Sequence[str]]]) -> dict[str, Answer]:
        """Return the answer for each normalized mention.

        synonyms: pairs of a mention and its codes or names. A mention whose pairs disagree gets
            all of their concepts.
        """
        counts: defaultdict[str, Counter[Answer]] = defaultdict(Counter)
        for mention, targets in synonyms:
            if isinstance(targets, str):
                raise TypeError(f"A synonym's codes or names must be a list; got {targets!r}.")
            answers = [self.find_concepts(target) or (NOT_IN_VOCABULARY,) for target in targets]
            if key := normalize_name(mention):
                counts[key][_merge_answers(answers)] += 1
        return {mention: _select_answer(answers) for mention, answers in counts.items()}

    def build_exact_matches(
        self, answers: Mapping[str, Answer], *, with_categories: bool
    ) -> dict[str, Answer]:
        """Return the answer for each normalized name and each coded mention in answers.

        with_categories: whether to keep names that coders rarely assign as they are, namely those
            of a subdivided ICD-10 category or of a supplementary code, unless an answer uses them.
        """
        excluded: set[int] = set()
        if not with_categories:
            stems = [_CODE_PUNCTUATION.sub("", code) for code in self.codes]
            prefixes = _get_prefixes(stems)
            excluded = {
                index
                for index, (code, stem) in enumerate(zip(self.codes, stems, strict=True))
                if _SUPPLEMENTARY_CODE.fullmatch(code)
                or (_CATEGORY_CODE.fullmatch(code) and stem in prefixes)
            }.difference(*answers.values())
        names = {k: v for k, v in self.concepts_by_name.items() if not excluded.issuperset(v)}
        return names | dict(answers)


def _merge_answers(answers: Iterable[Answer]) -> Answer:
    concepts = {concept for answer in answers for concept in answer}
    return tuple(sorted(concepts)) or (NOT_IN_VOCABULARY,)


def _select_answer(counts: Counter[Answer]) -> Answer:
    ((answer, count),) = counts.most_common(1)
    return answer if count >= MIN_AGREEMENT * counts.total() else _merge_answers(counts)


def is_single_concept(answer: Sequence[int]) -> bool:
    """Return whether answer is exactly one concept of the vocabulary."""
    return len(answer) == 1 and answer[0] != NOT_IN_VOCABULARY
