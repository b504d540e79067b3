"""A head that looks triplets up, so that tests of offsets and windows do not depend on learning."""

import spacy

from spacy_cmrel.annotations.record import EntityAnnotation, Record, TripletAnnotation
from spacy_cmrel.layers.types import Head, WindowTriplet
from spacy_cmrel.text.normalization import find_occurrences
from spacy_cmrel.tokens.examples import make_examples

SUBJECTS = ["肺炎", "ⅱ型糖尿病"]
OBJECTS = [
    "发热",
    "38.5℃",
    "mri",
    "hba1c",
    "40~50mg",
    "𬌗创伤",
    "5㎎",
    "İ试验",
    "维生素b12",
    "胸部 ct",
]


class LookupHead(Head):
    """Relates each of SUBJECTS to each of OBJECTS in the same window."""

    def set_priors(self, targets):
        pass

    def decode(self, batch, min_score):
        return [
            [
                WindowTriplet(
                    tuple(find_occurrences(s, text)), 0, tuple(find_occurrences(o, text)), 0.9
                )
                for s in SUBJECTS
                for o in OBJECTS
                if s in text and o in text
            ]
            for text in batch.texts
        ]


@spacy.registry.architectures("tests.Lookup.v1")
def make_lookup_head():
    return lambda config: LookupHead()


def build_lookup_pipeline(encoder, window=320):
    nlp = spacy.blank(
        "zh", config={"nlp": {"tokenizer": {"@tokenizers": "cmrel.CharTokenizer.v1"}}}
    )
    model = {"encoder": {"name": str(encoder)}, "head": {"@architectures": "tests.Lookup.v1"}}
    nlp.add_pipe("cmrel", config={"model": model, "window": window})
    record = Record(
        "肺炎发热",
        (
            TripletAnnotation(
                EntityAnnotation("肺炎", "疾病"), "有", EntityAnnotation("发热", "症状")
            ),
        ),
    )
    nlp.initialize(lambda: make_examples(nlp, [record], with_ents=False))
    return nlp
