import io
import os
import shutil
import string
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from typing import NamedTuple

import pytest
from hypothesis import settings

from spacy_cmrel.cli import main
from tests.examples import CORPUS, ROOT, build_cmeie_rows, build_tiny_overrides, write_jsonl

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# Tiny models gain nothing from more threads.
os.environ.update(OMP_NUM_THREADS="1", HF_HUB_OFFLINE="1")


SLOW_FIXTURES = {"browser", "encoder", "python", "words"}  # those that train depend on these


def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(scope="session")
def cmrel():
    """Runs the command in this process. With `fails`, checks that it ends in an error message."""

    def run(*args, fails=False):
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as exit_info:
            main([str(arg) for arg in args])
        result = Result(exit_info.value.code, out.getvalue(), err.getvalue())
        assert bool(result.code) == fails, result.err
        if fails:
            assert len(result.err[result.err.index("Error: ") :].splitlines()) <= 2
        return result

    return run


@pytest.fixture(scope="session")
def python():
    def run(*args, env=None, check=True, **options):
        command = [sys.executable, *map(str, args)]
        process = subprocess.run(
            command, capture_output=True, timeout=240, env={**os.environ, **(env or {})}, **options
        )
        result = Result(
            process.returncode, process.stdout.decode("utf-8"), process.stderr.decode("utf-8")
        )
        assert not (check and result.code), result.out + result.err
        return result

    return run


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    directory = tmp_path_factory.mktemp("encoder")
    latin = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[unused1]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    pieces += sorted(set("".join(CORPUS).lower() + latin + ",的") - {" "}) + [
        f"##{c}" for c in latin
    ]
    BertTokenizer(vocab={piece: i for i, piece in enumerate(pieces)}).save_pretrained(directory)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=96,
        num_hidden_layers=1,
        num_attention_heads=4,
        intermediate_size=96,
    )
    BertModel(config).save_pretrained(directory)
    return directory


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return write_jsonl(
        tmp_path_factory.mktemp("corpus") / "我的 数据" / "corpus.jsonl", build_cmeie_rows()
    )


@pytest.fixture(scope="session")
def trained(cmrel, encoder, corpus, tmp_path_factory):
    """The directory of a pipeline of the named config that is overfitted to CORPUS."""

    @cache
    def train(config):
        out = tmp_path_factory.mktemp(config)
        data = ("--train", corpus, "--dev", corpus, "--output", out)
        heads = ("--vars.heads", 4) if config in ("quick", "paper") else ()
        cmrel("train", config, *data, *build_tiny_overrides(encoder), *heads)
        return out / "model-best"

    return train


@pytest.fixture(scope="session")
def optimized(cmrel, trained, corpus):
    """The directory of that pipeline's int8 form."""

    @cache
    def optimize(config):
        out = trained(config).with_name("model-fast")
        cmrel("optimize", trained(config), out, "--texts", corpus)
        return out

    return optimize


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """Return a function from a name in tests/released to that pipeline's directory."""

    @cache
    def unpack(name):
        directory = tmp_path_factory.mktemp(f"released_{name}") / "model-best"
        shutil.unpack_archive(ROOT / f"tests/released/{name}.zip", directory)
        return directory

    return unpack


@pytest.fixture(scope="session")
def model(trained):
    return trained("quick")


@pytest.fixture(scope="session")
def nlp(model):
    import spacy

    return spacy.load(model)


@pytest.fixture(scope="session")
def lookup(encoder):
    from tests.lookup import build_lookup_pipeline

    return build_lookup_pipeline(encoder)


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running, which would fail `asyncio.run` in later modules."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program and not os.environ.get("CI"):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_page(browser):
    """Opens a file, and afterwards checks that it raised no error and fetched nothing."""
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.dismiss()))
    page.on(
        "request", lambda r: r.url.startswith(("file:", "data:", "blob:")) or errors.append(r.url)
    )

    def open_file(path):
        page.goto(path.as_uri())
        return page

    yield open_file
    page.close()
    assert errors == []


@pytest.fixture(scope="session")
def words(tmp_path_factory):
    """The directory of a toy pipeline with a pkuseg tokenizer and a tagger."""
    import spacy
    import spacy_pkuseg
    from spacy.training import Example

    directory = tmp_path_factory.mktemp("words")
    lines = [
        "观察 电针 治疗 头痛 的 疗效 。",
        "治疗组 取 穴位 ， 行 针刺 、 艾灸 。",
        "患者 可见 发热 和 咳嗽 。",
    ]
    (directory / "cut.txt").write_text("\n".join(lines * 20), "utf-8")
    with redirect_stdout(io.StringIO()):
        spacy_pkuseg.train(
            *[str(directory / "cut.txt")] * 2, str(directory / "pkuseg"), train_iter=3
        )
    nlp = spacy.blank("zh", config={"nlp": {"tokenizer": {"segmenter": "pkuseg"}}})
    nlp.config["initialize"]["tokenizer"].update(
        pkuseg_model=str(directory / "pkuseg"), pkuseg_user_dict="default"
    )
    nlp.add_pipe("tagger")
    docs = [spacy.tokens.Doc(nlp.vocab, words=line.split()) for line in lines]
    tags = [["VV" if t.text in "观察治疗取行可见" else "NN" for t in doc] for doc in docs]
    examples = [Example.from_dict(doc, {"tags": row}) for doc, row in zip(docs, tags, strict=True)]
    spacy.util.fix_random_seed(0)
    nlp.initialize(lambda: examples)
    for _ in range(10):
        nlp.update(examples)
    nlp.to_disk(directory / "pipeline")
    return directory / "pipeline"
