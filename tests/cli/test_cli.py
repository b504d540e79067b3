"""The `cmrel` command's help and error handling, and the cost of importing the package."""

import re
import sys

import pytest

import spacy_cmrel
from tests.examples import ROOT

HEAVY_MODULES = {"spacy", "torch", "numpy"}
IMPORT_ORDER_PROGRAM = """
import importlib.util, sys
import spacy_cmrel
importlib.util.find_spec("spacy")  # as libraries do to detect it, without importing it
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

def count_triplets():
    return sum(len(doc._.triplets) for doc in DocBin().from_disk(sys.argv[1]).get_docs(Vocab()))

print(count_triplets())
Doc.remove_extension("triplets")
for name in [name for name in sys.modules if name.startswith("spacy_cmrel")]:
    del sys.modules[name]
import spacy_cmrel  # this time, after spaCy
print(count_triplets())
"""


def get_summaries(cmrel):
    lines = cmrel("--help").out.partition("Commands:\n")[2].splitlines()
    return dict(line.split(maxsplit=1) for line in lines)


def test_version_is_printed(cmrel):
    assert cmrel("--version").out == f"spacy-cmrel {spacy_cmrel.__version__}\n"


def test_each_command_has_a_whole_summary_on_one_line(cmrel, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    summaries = get_summaries(cmrel)
    assert {"extract", "serve", "cross-validate"} < set(summaries)
    for summary in summaries.values():
        assert re.fullmatch(r"[A-Z].*\w\.", summary)


def test_help_of_each_command_has_no_unexpanded_placeholder(cmrel):
    help_texts = {command: cmrel(command, "--help").out for command in get_summaries(cmrel)}
    assert not any("_formats}" in help_text for help_text in help_texts.values())
    assert "prodigy" in help_texts["convert"]
    assert "doccano" in help_texts["extract"]


def test_missing_extra_is_named(cmrel, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    monkeypatch.delitem(sys.modules, "spacy_cmrel.server.process", raising=False)
    assert '".[serve]"' in cmrel("serve", "model", fails=True).err


def test_every_public_name_resolves():
    assert all(callable(getattr(spacy_cmrel, name)) for name in spacy_cmrel.__all__)
    assert set(spacy_cmrel.__all__) < set(dir(spacy_cmrel))
    assert not hasattr(spacy_cmrel, "get_triplet")


@pytest.mark.slow
def test_help_imports_no_heavy_module(python):
    import_log = python("-X", "importtime", "-m", "spacy_cmrel", "--help").err
    modules = {line.rpartition("|")[2].strip() for line in import_log.splitlines()}
    assert "spacy_cmrel.cli.serve" in modules
    assert modules & HEAVY_MODULES == set()


@pytest.mark.slow
def test_extensions_are_registered_whichever_package_is_imported_first(python):
    output = python("-c", IMPORT_ORDER_PROGRAM, ROOT / "tests/released/docs.spacy").out
    first_count, second_count = map(int, output.split())
    assert first_count == second_count > 0
