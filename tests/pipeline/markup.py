"""Cases that mark each entity as [text], or as [text|the first letter of its assertion]."""

import re
from functools import cache

import spacy

from spacy_cmrel import Entity

ASSERTIONS = {
    "": "present",
    "n": "negated",
    "u": "uncertain",
    "h": "hypothetical",
    "f": "family",
    "a": "allergy",
}


@cache
def build_pipeline(*names):
    """Return a blank Chinese pipeline with the named components."""
    nlp = spacy.blank("zh")
    for name in names:
        nlp.add_pipe(name)
    return nlp


def build_doc(nlp, case):
    """Return a Doc with the case's entities, and the expected text and assertion of each."""
    text, entities, expected = "", [], []
    for plain, name, letter in re.findall(r"([^\[]*)(?:\[([^|\]]+)\|?(\w?)\])?", case):
        text += plain + name
        if name:
            entities.append(Entity(name, "X", len(text) - len(name), len(text)))
            expected.append((name, ASSERTIONS[letter]))
    doc = nlp.make_doc(text)
    doc._.entities = entities
    return doc, expected
