"""A smoke test of `benchmarks/`. It checks no timing."""

import runpy

import pytest

from tests.examples import ROOT

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("path", sorted(ROOT.glob("benchmarks/*.py")), ids=lambda path: path.name)
def test_benchmark_imports_and_documents_its_usage(path):
    assert runpy.run_path(str(path))["__doc__"]


def test_held_out_benchmark_scores_a_pipeline(released, corpus, capsys):
    main = runpy.run_path(str(ROOT / "benchmarks/held_out.py"))["main"]
    main(str(released("quick")), str(corpus))
    assert "With competition: F1 100.00" in capsys.readouterr().out
