"""The docs' Python examples run, and the commands, options, names and links in them exist."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
from typer.main import get_command

from spacy_cmrel import cli
from tests.examples import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMANDS = get_command(cli._build_app()).commands
for_each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def get_code_blocks(page, language):
    return [code for name, code in CODE_BLOCK.findall(page.read_text("utf-8")) if name == language]


def get_prose(page):
    return CODE_BLOCK.sub("", page.read_text("utf-8"))


def get_anchors(page):
    headings = re.findall(r"^#+ (.*)", get_prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def get_options(command):
    return {"--help", *(name for parameter in command.params for name in parameter.opts)}


@for_each_page
def test_links_resolve_to_a_file_and_a_heading(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", get_prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in get_anchors(target), link


@for_each_page
def test_commands_and_options_exist(page):
    spans = re.findall(r"`([^`\n]+)`", get_prose(page))
    lines = "".join(get_code_blocks(page, "sh")).replace("\\\n", " ").splitlines()
    makefile = (ROOT / "Makefile").read_text("utf-8")
    for line in (*spans, *lines):
        if re.match(r"cmrel [a-z]", line):
            _, name, *arguments = shlex.split(line, comments=True)
            options = {
                a.partition("=")[0] for a in arguments if re.fullmatch(r"--[a-z-]+(=.*)?", a)
            }
            assert options <= get_options(COMMANDS[name]), line
        elif match := re.match(r"make ([a-z]+)", line):
            assert re.search(
                rf"^{match[1]}:|^WORKFLOWS :=.* {match[1]}\b", makefile, re.MULTILINE
            ), line
        for script in re.findall(r"benchmarks/\w+\.py", line):
            assert (ROOT / script).is_file(), line
    all_options = set().union(*map(get_options, COMMANDS.values()), {"--version"})
    if page.name not in ("results.md", "speed.md"):  # these name the benchmarks' options too
        assert {
            match[0] for span in spans if (match := re.match(r"--[a-z-]+(?![\w.-])", span))
        } <= all_options


def test_reference_has_every_command_and_registered_name():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    groups = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["entry-points"]
    names = [f"`cmrel {name}" for name in COMMANDS] + [
        f"`{name}`" for group in groups.values() for name in group
    ]
    assert [name for name in names if name not in reference] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if get_code_blocks(p, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page, released, tmp_path, monkeypatch):
    """A page's examples share one namespace. Tiny pipelines stand in for the trained ones."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "assets", "assets", ignore=shutil.ignore_patterns("CMeIE*"))
    for directory in map(Path, ("training", "training/clinical")):
        shutil.copytree(released("quick"), directory / "model-best")
        shutil.copytree(released("int8"), directory / "model-fast")
    shutil.copytree(released("svm"), "my_svm/model-best")
    namespace = {"__name__": "__main__"}
    for code in get_code_blocks(page, "python"):
        exec(compile(code, page.name, "exec"), namespace)
