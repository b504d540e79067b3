"""Training on the real `google-bert/bert-base-chinese`, which is downloaded on first use."""

import json

import pytest

from tests.examples import ROOT

pytestmark = pytest.mark.slow


def test_model_extracts_triplets_from_held_out_text(python, tmp_path):
    """The sample's dev split shares no disease with its training split."""
    corpora = [f"--{split}={ROOT}/assets/sample/{split}.jsonl" for split in ("train", "dev")]
    overrides = [
        "--vars.layers=1",
        "--vars.epochs=3",
        "--vars.batch_tokens=256",
        "--vars.attention=none",
    ]
    environment = {"HF_HUB_OFFLINE": "0", "HF_HUB_ETAG_TIMEOUT": "300", "OMP_NUM_THREADS": "1"}
    python(
        "-m",
        "spacy_cmrel",
        "train",
        "laptop",
        *corpora,
        "--output",
        tmp_path,
        *overrides,
        env=environment,
    )
    scores = json.loads((tmp_path / "training.json").read_text("utf-8"))["best"]
    assert scores["cmrel_f"] > 0.15 and scores["cmrel_entity_f"] > 0.45
