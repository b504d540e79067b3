"""What the Makefile installs, and with which Python."""

import os
import re
import shutil
import subprocess
import sys
import tomllib

import pytest

from tests.examples import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("make"), reason="needs make")]


@pytest.fixture
def run_make(tmp_path):
    for name in ("Makefile", "pyproject.toml", "constraints.txt", ".python-version"):
        shutil.copy(ROOT / name, tmp_path)

    def run(*args):
        environment = {"PATH": os.environ["PATH"]}  # without the variables of an outer make
        return subprocess.run(
            ["make", *args], cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return run


def get_installed_extras(result):
    return re.search(r'pip install .*"\.\[(.*)\]"', result.stdout)[1].split(",")


def test_workflows_install_neither_ray_nor_the_development_tools(run_make):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    requirements = list(project["dependencies"])
    for extra in get_installed_extras(run_make("--dry-run", "all")):
        requirements += project["optional-dependencies"][extra]
    names = {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}
    assert "plotly" in names
    assert not names & {"ray", "pytest", "ruff", "mypy", "spacy-cmrel"}


def test_tests_install_the_development_tools_after_a_workflow(run_make, tmp_path):
    (tmp_path / ".venv").mkdir()
    (tmp_path / ".venv/installed-runtime").touch()
    assert "pip install" not in run_make("--dry-run", "all").stdout
    assert get_installed_extras(run_make("--dry-run", "test")) == ["dev"]


def test_missing_python_of_python_version_is_named(run_make, tmp_path):
    (tmp_path / ".python-version").write_text("3.99\n")
    result = run_make("all")
    assert result.returncode
    assert "Cannot run python3.99. Install Python 3.99" in result.stderr
    assert not (tmp_path / ".venv").exists()


def test_environment_of_another_python_is_not_reused(run_make, tmp_path):
    interpreter = tmp_path / ".venv/bin/python"
    interpreter.parent.mkdir(parents=True)
    interpreter.write_text("#!/bin/sh\necho Python 3.99.0\n")
    interpreter.chmod(0o755)
    result = run_make("all", f"PYTHON={sys.executable}")
    assert result.returncode
    assert "Delete .venv" in result.stderr
