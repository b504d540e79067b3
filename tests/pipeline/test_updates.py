"""`nlp.update` and `nlp.evaluate` on a trained pipeline."""

from copy import deepcopy

import pytest
import spacy

from spacy_cmrel.formats.corpus import read_corpus
from spacy_cmrel.tokens.examples import make_examples
from spacy_cmrel.training.schedule import make_schedule

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("reload", ["from_disk", "from_bytes", "initialize"])
def test_update_changes_the_weights_after_they_were_replaced(released, corpus, reload):
    nlp = spacy.load(released("quick"))
    examples, optimizer = (
        list(make_examples(nlp, read_corpus(corpus), with_ents=False)),
        nlp.resume_training(),
    )
    nlp.update(examples, sgd=optimizer)
    pipe = nlp.get_pipe("cmrel")
    {
        "from_disk": lambda: nlp.from_disk(released("quick")),
        "from_bytes": lambda: nlp.from_bytes(nlp.to_bytes()),
        "initialize": lambda: pipe.initialize(lambda: examples),
    }[reload]()
    bias = pipe.model.decoder.entities.bias.detach().clone()
    losses = nlp.update(examples, sgd=optimizer)
    assert isinstance(losses["cmrel"], float)
    assert not pipe.model.decoder.entities.bias.equal(bias)


def test_only_calibrate_fits_the_threshold(released, corpus):
    nlp = spacy.load(released("quick"))
    pipe, examples = (
        nlp.get_pipe("cmrel"),
        list(make_examples(nlp, read_corpus(corpus), with_ents=False)),
    )
    make_schedule()(nlp, {"step": 1, "epoch": 0, "steps": 2})
    cfg = deepcopy(pipe.cfg)
    assert nlp.evaluate(examples[:3])["cmrel_f"] == 1 and pipe.cfg == cfg
    pipe.calibrate(examples[:3])
    assert pipe.cfg["calibration"] != cfg["calibration"]
