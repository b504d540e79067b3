import re

import pytest
import spacy

from spacy_cmrel import Entity

MENTION = re.compile(r"\[(.+?)\]")


@pytest.fixture(scope="package")
def nlp():
    nlp = spacy.blank("zh")
    nlp.add_pipe("cmrel_attributes")
    return nlp


@pytest.fixture(scope="package")
def create_doc(nlp):
    """Return a function that builds a Doc whose entities are the bracketed parts of its markup."""

    def create(markup, label):
        doc = nlp.make_doc(MENTION.sub(r"\1", markup))
        doc._.entities = [
            Entity(match[1], label, match.start() - 2 * index, match.end() - 2 * index - 2)
            for index, match in enumerate(MENTION.finditer(markup))
        ]
        return doc

    return create


@pytest.fixture(scope="package")
def extract_values(nlp, create_doc):
    """Return a function that gives a markup's values as `subject=value|value subject=value`."""

    def extract(markup, label):
        values = {}
        triplets = nlp(create_doc(markup, label))._.triplets
        for triplet in sorted(triplets, key=lambda t: t.subject.start_char):
            values.setdefault(triplet.subject, []).append(triplet.object.text)
        return " ".join(f"{subject.text}={'|'.join(texts)}" for subject, texts in values.items())

    return extract
