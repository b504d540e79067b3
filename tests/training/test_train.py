"""`cmrel train` and `cmrel compare`."""

import json
import shutil
from pathlib import Path

import pytest
import spacy
import torch
from transformers import AutoModel

from spacy_cmrel.storage import atomic
from spacy_cmrel.text.normalization import normalize_text
from spacy_cmrel.training.run_directory import RunDirectory, lock_run_directory
from tests.examples import CORPUS, build_cmeie_rows, build_tiny_overrides, write_jsonl

pytestmark = pytest.mark.slow


@pytest.fixture
def train(cmrel, encoder, corpus, tmp_path):
    def run_train(*args, output=tmp_path / "out", **options):
        data = ("--train", corpus, "--dev", corpus, "--output", output)
        return cmrel("train", "quick", *data, *build_tiny_overrides(encoder, 2), *args, **options)

    return run_train


def load_weights(directory):
    return spacy.load(directory / "model-best").get_pipe("cmrel").model.network.state_dict()


def are_weights_equal(a, b):
    return all(torch.equal(x, y) for x, y in zip(a.values(), b.values(), strict=True))


def load_state(directory):
    return json.loads((directory / "training.json").read_text("utf-8"))


@pytest.mark.parametrize(
    ("method", "call"), [("save_checkpoint", 1), ("save_checkpoint", 3), ("finish_run", 1)]
)
def test_resumed_run_equals_an_uninterrupted_one(train, tmp_path, monkeypatch, method, call):
    overrides = ("--vars.epochs", 9, "--training.batcher.size", 3, "--training.dropout", 0.1)
    overrides += ("--training.eval_frequency", 7)
    train(*overrides, output=tmp_path / "uninterrupted")
    original, calls = getattr(RunDirectory, method), []

    def fail_on_nth_call(*args):
        calls.append(args)
        if len(calls) == call:
            raise MemoryError
        return original(*args)

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(RunDirectory, method, fail_on_nth_call)
        train(*overrides)
    assert "--resume" in train(*overrides, fails=True).err
    assert ("Resuming" in train(*overrides, "--resume").err) == (
        (method, call) != ("save_checkpoint", 1)
    )
    assert (
        load_state(tmp_path / "out")["history"] == load_state(tmp_path / "uninterrupted")["history"]
    )
    assert are_weights_equal(
        load_weights(tmp_path / "out"), load_weights(tmp_path / "uninterrupted")
    )
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "model-best",
        "training.json",
    ]


def test_existing_model_is_replaced_only_on_request(train, tmp_path):
    output_directory, other = tmp_path / "out", ("--system.seed", 1)
    train()
    first = load_weights(output_directory)
    assert "earlier model" in train(fails=True).err
    assert "differ" in train(*other, "--resume", fails=True).err
    assert "already trained" in train("--resume").err
    train("--overwrite", "--vars.encoder", tmp_path / "nowhere", fails=True)
    assert are_weights_equal(first, load_weights(output_directory))
    train(*other, "--set-aside")
    assert are_weights_equal(first, load_weights(output_directory / "earlier-1"))
    assert not are_weights_equal(first, load_weights(output_directory))
    train("--overwrite")
    assert are_weights_equal(first, load_weights(output_directory))


def test_directory_is_replaced_atomically(tmp_path):
    directory = tmp_path / "model"
    write_jsonl(directory / "old", [])
    with pytest.raises(KeyboardInterrupt), atomic.atomic_path(directory) as temporary_path:
        write_jsonl(temporary_path / "new", [])
        raise KeyboardInterrupt
    directory.rename(tmp_path / ".model.old")  # as a kill between the two renames leaves it
    atomic.recover_interrupted_replace(directory)
    assert [path.name for path in tmp_path.rglob("*")] == ["model", "old"]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--vars.epoch", 3], "has no vars.epoch"),
        (["--training.patiense", 3], "patiense"),
        (["--trainig.patience", 3], "trainig"),
        (["--components.cmrel.treshold", 0.5], "treshold"),
        (["--training.optimizer.rate", 0.5], "rate"),
        (["--epochs", 3], "--epochs"),
        (["--vars.epochs", "many"], "max_epochs"),
        (["--vars.epochs", 0], "must be positive"),
        (["--vars.heads", 7], "vars.heads"),
        (["--vars.attention", "talking"], "talking_heads"),
        (["--vars.layers", 2], "vars.layers"),
        (["--vars.encoder", "/no/such/directory"], "vars.encoder"),
        (["--components.cmrel.adversarial", -1], "adversarial"),
        (["--components.cmrel.masking", 15], "masking"),
        (["--gpu-id", 99], "no GPU 99"),
    ],
)
def test_invalid_setting_is_reported_and_nothing_is_written(train, tmp_path, args, cause):
    assert cause in train(*args, fails=True).err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_an_encoder_saved_in_half_precision_trains_in_float32(
    cmrel, train, encoder, corpus, tmp_path, dtype
):
    half_precision_encoder = shutil.copytree(encoder, tmp_path / "half")
    AutoModel.from_pretrained(encoder).to(dtype).save_pretrained(half_precision_encoder)
    train("--vars.encoder", half_precision_encoder)
    data = ("--train", corpus, "--dev", corpus, "--output", tmp_path / "again")
    cmrel("train", "quick", *data, "--init", tmp_path / "out", "--vars.epochs", 1)
    for name in ("out", "again"):
        network = spacy.load(tmp_path / name / "model-best").get_pipe("cmrel").model.network
        assert {parameter.dtype for parameter in network.parameters()} == {torch.float32}


def test_an_encoder_fetches_no_kernels_for_a_gpu(lookup, nlp):
    for pipeline in (lookup, nlp):  # from the pretrained weights, and from a saved pipeline
        assert not pipeline.get_pipe("cmrel").model.encoder.transformer.use_kernels


def test_unreachable_encoder_is_an_error(python, corpus, tmp_path):
    args = ("cascade", "--train", corpus, "--dev", corpus, "--output", tmp_path / "out")
    result = python(
        "-m", "spacy_cmrel", "train", *args, env={"HF_HOME": str(tmp_path)}, check=False
    )
    assert result.code == 1
    assert all(
        word in result.err
        for word in ("hfl/chinese-roberta-wwm-ext", "vars.encoder", "HF_ENDPOINT")
    )
    assert "Traceback" not in result.err


def test_patience_stops_a_run_that_no_longer_improves(train, tmp_path):
    overrides = ("--vars.epochs", 300, "--training.eval_frequency", 10, "--training.patience", 20)
    train(*overrides)
    assert (
        load_state(tmp_path / "out")["step"] == load_state(tmp_path / "out")["best_step"] + 20 < 300
    )


def test_without_dev_a_split_is_held_out(cmrel, encoder, corpus, tmp_path):
    result = cmrel(
        "train", "quick", "--train", corpus, "--output", tmp_path, *build_tiny_overrides(encoder, 1)
    )
    assert "holding out" in result.err
    nlp = spacy.load(tmp_path / "model-best")
    corpora = spacy.util.resolve_dot_names(
        nlp.config.interpolate(), ["corpora.train", "corpora.dev"]
    )
    train, dev = ([eg.text for eg in reader(nlp)] for reader in corpora)
    assert len(dev) == 1
    assert sorted(normalize_text(text).text for text in train + dev) == sorted(
        normalize_text(text).text for text in CORPUS
    )


def test_unusable_gold_is_reported_skipped_and_counted_as_missed(cmrel, encoder, tmp_path):
    usable = ("肺炎", "临床表现", "发热")
    train = {"肺炎可见发热。": [usable, ("肺炎", "临床表现", "不在文中")]}
    dev = {"肺炎可见发热。": [*train["肺炎可见发热。"], ("肺炎", "从未见过", "发热")]}
    paths = [
        write_jsonl(tmp_path / f"{n}.jsonl", build_cmeie_rows(c))
        for n, c in (("train", train), ("dev", dev))
    ]
    result = cmrel(
        "train",
        "quick",
        "--train",
        paths[0],
        "--dev",
        paths[1],
        "--output",
        tmp_path,
        *build_tiny_overrides(encoder, 40),
    )
    assert "train.jsonl, line 1: '不在文中'" in result.err
    scores = spacy.load(tmp_path / "model-best").meta["performance"]
    assert (scores["cmrel_p"], scores["cmrel_r"]) == (1, pytest.approx(1 / 3))


def test_compare_skips_completed_runs_and_writes_one_table(cmrel, encoder, corpus, tmp_path):
    args = (
        "--train",
        corpus,
        "--dev",
        corpus,
        "--output",
        tmp_path,
        *build_tiny_overrides(encoder, 1),
    )
    cmrel("compare", "--configs", "casrel", *args)
    result = cmrel("compare", "--configs", "casrel quick+vars.epochs=60+vars.cln=false", *args)
    assert result.err.count("already trained") == 1
    assert (tmp_path / "table.md").read_text("utf-8") == result.out
    rows = [
        [cell.strip() for cell in line.split("|")[1:-1]] for line in result.out.splitlines()[2:]
    ]
    assert [row[0] for row in rows] == ["casrel", "quick+vars.epochs=60+vars.cln=false"]
    assert float(rows[0][3]) < 50 < float(rows[1][3])


@pytest.mark.parametrize("noise", ["adversarial", "masking"])
def test_training_depends_on_the_noise_magnitude(train, tmp_path, noise):
    for name, magnitude in (("low", 0.1), ("again", 0.1), ("high", 0.5)):
        train(f"--components.cmrel.{noise}", magnitude, output=tmp_path / name)
    assert are_weights_equal(load_weights(tmp_path / "low"), load_weights(tmp_path / "again"))
    assert not are_weights_equal(load_weights(tmp_path / "low"), load_weights(tmp_path / "high"))


def test_each_parameter_group_has_its_own_learning_rate(train, tmp_path):
    """Adam's first step moves a weight by its rate."""

    def train_one_step(name, *rates):
        keys = (
            "vars.learn_rate",
            "training.optimizer.head_rate",
            "training.optimizer.attention_rate",
        )
        overrides = [f"--{key}={rate}" for key, rate in zip(keys, rates, strict=True)]
        overrides += ["--vars.epochs=1", "--vars.no_fact_share=0", "--vars.heads=4"]
        train(*overrides, "--training.optimizer.weight_decay=0", output=tmp_path / name)
        return spacy.load(tmp_path / name / "model-best")

    before, after = train_one_step("frozen", 0, 0, 0), train_one_step("moved", 1e-3, 2e-3, 4e-3)
    old, new = (nlp.get_pipe("cmrel").model.get_parameter_groups() for nlp in (before, after))
    steps = {
        group: max((a - b).abs().max().item() for a, b in zip(old[group], new[group], strict=True))
        for group in old
    }
    assert steps == pytest.approx({"encoder": 1e-3, "head": 2e-3, "attention": 4e-3}, rel=0.01)
    assert after.resume_training().rates["encoder"] == 1e-3


def test_second_run_into_a_directory_is_refused_while_the_first_runs(train, tmp_path):
    with lock_run_directory(tmp_path / "out"):
        assert "another process" in train(fails=True).err


def test_zero_dev_score_logs_a_warning(train, tmp_path):
    dev = write_jsonl(tmp_path / "dev.jsonl", build_cmeie_rows({"甲乙": [("甲", "未知", "乙")]}))
    assert "dev score is 0" in train("--paths.dev", dev).err


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's /dev/full")
def test_full_disk_at_a_checkpoint_is_an_error_message(train, monkeypatch):
    save = torch.save

    def save_checkpoint_to_full_device(data, file):
        if "progress" not in data:
            return save(data, file)
        with open("/dev/full", "wb", buffering=0) as device:
            return save(data, device)

    monkeypatch.setattr(torch, "save", save_checkpoint_to_full_device)
    assert "No space left" in train("--training.eval_frequency", 1, fails=True).err


def test_warm_start_names_the_predicates_that_it_drops(cmrel, released, tmp_path):
    path = write_jsonl(tmp_path / "train.jsonl", build_cmeie_rows()[:1])
    arguments = ("--train", path, "--dev", path, "--output", tmp_path / "out", "--vars.epochs", 1)
    message = cmrel("train", "quick", "--init", released("quick"), *arguments).err
    assert "dropped: 发病部位, 影像学检查, 筛查, 药物治疗." in message
