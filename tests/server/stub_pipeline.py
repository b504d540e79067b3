"""A rule-based pipeline whose timing and failures the text controls. As a script, it is served."""

import sys
import time
from pathlib import Path

import spacy
from spacy.language import Language

from spacy_cmrel import Concept, Entity, Triplet
from spacy_cmrel.console.log import configure_console_logging
from spacy_cmrel.server.process import run_server
from spacy_cmrel.server.requests import Limits


@Language.component("tests_stub_extractor")
def annotate_doc(doc):
    """`fail ...` raises an error that quotes the text. `block PATH` waits until PATH is gone."""
    command, _, argument = doc.text.partition(" ")
    if command == "fail":
        raise ValueError(doc.text)
    if command == "block":
        Path(argument).touch()
        wait_until(lambda: not Path(argument).exists())
    doc._.triplets = []
    if doc.text.startswith("肺炎无发热"):
        concept = Concept("J18.9", "肺炎", 0.9)
        subject = Entity("肺炎", "疾病", 0, 2, historical=True, section="既往史", concept=concept)
        object_ = Entity("发热", "症状", 3, 5, assertion="negated", cue="无")
        doc._.triplets = [Triplet(subject, "临床表现", object_, score=0.5)]
    return doc


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"condition was false for {timeout} seconds"
        time.sleep(0.01)


def build_stub_pipeline(language="zh"):
    nlp = spacy.blank(language)
    nlp.add_pipe("tests_stub_extractor")
    return nlp


if __name__ == "__main__":
    configure_console_logging()
    limits = Limits(max_queued_requests=int(sys.argv[1]), body_timeout=2)
    run_server(build_stub_pipeline, port=0, limits=limits)
