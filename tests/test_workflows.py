"""The workflows of project.yml, in a directory that `cmrel init` wrote."""

import csv
import json
import runpy
import shutil
import sys

import pytest
from build import ProjectBuilder
from weasel.cli import run as weasel

from tests.examples import CORPUS, ROOT, build_cmeie_rows, format_jsonl, write_jsonl
from tests.loopback import Response, serve
from tests.training.cmeie_archives import build_zip, register_official_files

SENTENCE = next(iter(CORPUS))


@pytest.fixture
def project(cmrel, tmp_path, monkeypatch):
    directory = tmp_path / "我的 项目"
    cmrel("init", directory)

    def run_in_process(command, capture):
        """A new interpreter for each step would spend most of the test on imports."""
        assert command[:2] == [sys.executable, "-m"]
        monkeypatch.setattr(sys, "argv", command[2:])
        with pytest.raises(SystemExit) as exit_info:
            runpy.run_module(sys.argv[0], run_name="__main__")
        if exit_info.value.code:
            raise exit_info.value

    monkeypatch.setattr(weasel, "run_command", run_in_process)
    return directory


def run_workflow(project, workflow, **variables):
    overrides = {f"vars.{name}": str(value) for name, value in variables.items()}
    weasel.project_run(project, workflow, overrides=overrides)


def build_tiny_variables(encoder, epochs):
    return {"encoder": encoder, "layers": 1, "epochs": epochs, "learn_rate": 0.003}


def list_files(directory):
    return sorted(path.relative_to(directory) for path in directory.rglob("*"))


def assert_gold_triplets_are_printed(output):
    assert f"{SENTENCE}\n    (" in output
    for triplet in CORPUS[SENTENCE]:
        assert f"({', '.join(triplet)})" in output


def test_init_is_idempotent_and_never_replaces_an_edited_file(cmrel, project):
    cmrel("init", project)
    (project / "assets/sample/dev.jsonl").write_text("edited")
    (project / "project.yml").unlink()
    assert "dev.jsonl exists" in cmrel("init", project, fails=True).err
    assert (project / "assets/sample/dev.jsonl").read_text() == "edited"
    assert not (project / "project.yml").exists()


def test_convert_takes_the_dev_file_beside_the_sample(project, capsys):
    run_workflow(project, "convert")
    assert "assets/sample/dev.jsonl: 158 documents" in capsys.readouterr().err


@pytest.mark.slow
def test_train_holds_out_dev_documents_and_archives_an_earlier_model(
    project, encoder, corpus, capsys
):
    run_workflow(project, "convert", train=corpus)
    assert "holding out" in capsys.readouterr().err
    for config in ("quick", "casrel"):
        run_workflow(project, "train", config=config, **build_tiny_variables(encoder, 1))
    assert "CasRel" in (project / "training/model-best/config.cfg").read_text("utf-8")
    assert "CasRel" not in (project / "training/earlier-1/model-best/config.cfg").read_text("utf-8")


@pytest.mark.slow
def test_all_prints_triplets_and_builds_a_wheel_that_works_outside_the_checkout(
    project, encoder, corpus, python, tmp_path, capsys
):
    (project / "texts.txt").write_text(SENTENCE, "utf-8")
    variables = {"train": corpus, "dev": corpus, "texts": "texts.txt", "config": "laptop"}
    run_workflow(project, "all", **variables, **build_tiny_variables(encoder, 100))
    assert_gold_triplets_are_printed(capsys.readouterr().out)
    assert (project / "metrics/report.html").exists()

    site = tmp_path / "site"
    for wheel in (*project.glob("packages/*.whl"), ProjectBuilder(ROOT).build("wheel", tmp_path)):
        shutil.unpack_archive(wheel, site, "zip")
    script = f"""
import spacy
print(len(spacy.load("zh_cmrel")({SENTENCE!a})._.triplets))
from spacy_cmrel.storage.paths import get_resource_path
print(get_resource_path("configs/quick.cfg").resolve(strict=True).parts[-4])
from spacy_cmrel.cli import main
main(["init", "from_wheel"])
"""
    result = python("-c", script, cwd=tmp_path, env={"PYTHONPATH": str(site)})
    assert result.out.split() == ["2", "site"]
    assert (site / "spacy_cmrel/evaluation/report.html").exists()
    from_wheel = tmp_path / "from_wheel"
    assert (from_wheel / "project.yml").read_bytes() == (ROOT / "project.yml").read_bytes()
    assert list_files(from_wheel / "assets") == list_files(project / "assets")
    (config,) = site.glob("zh_cmrel/*/config.cfg")
    assert "Int8Encoder" in config.read_text("utf-8")


@pytest.mark.slow
def test_cmeie_goes_from_the_download_to_a_wheel(project, encoder, monkeypatch, capsys):
    rows = build_cmeie_rows()
    files = register_official_files(
        monkeypatch, train=format_jsonl(rows), dev=format_jsonl(rows[::-1])
    )
    (project / "assets/sample/sentences.txt").write_text(SENTENCE, "utf-8")
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with serve(lambda path: Response(200, build_zip(files))) as url:
        run_workflow(project, "cmeie", cmeie_url=url, **build_tiny_variables(encoder, 100))
    output = capsys.readouterr()
    assert "non-commercial" in output.err
    before_training = output.err.partition("Best ")[0]
    assert "training cascade will take roughly" in before_training
    assert "and takes roughly" in before_training
    assert "--vars.cmeie_config laptop" in before_training
    assert_gold_triplets_are_printed(output.out)
    assert json.loads((project / "metrics/cmeie/metrics.json").read_text("utf-8"))["cmrel_f"] > 0.9
    assert (project / "packages/zh_cmrel_cmeie-0.1.0-py3-none-any.whl").exists()


def write_notes(path, text, disease, drug):
    """Write 10 copies of a note in which `disease` and `drug` are labelled."""
    entities = [
        {"text": name, "label": label, "start_char": start, "end_char": start + len(name)}
        for label, name in (("疾病", disease), ("药物", drug))
        for start in [text.index(name)]
    ]
    notes = [{"id": str(i), "text": text, "entities": entities, "triplets": []} for i in range(10)]
    return write_jsonl(path, notes)


@pytest.fixture
def clinical_project(project):
    """The project, with a sample that a tiny encoder can learn."""
    for split in ("train", "dev"):
        write_notes(
            project / f"assets/clinical/{split}.jsonl", "无肺炎。服别嘌醇", "肺炎", "别嘌醇"
        )
    return project


@pytest.mark.slow
def test_clinical_trains_on_each_corpus_and_writes_an_entity_table(
    clinical_project, encoder, tmp_path
):
    corpora = [
        write_notes(tmp_path / "我的 语料.jsonl", "贫血宜服维生素0.1g", "贫血", "维生素"),
        write_notes(tmp_path / "other.jsonl", "用乳片，患者有流感", "流感", "乳片"),
    ]
    with (clinical_project / "assets/clinical/notes.csv").open("a", encoding="utf-8") as stream:
        stream.write("T1,,无肺炎。服别嘌醇\nT2,,贫血宜服维生素0.1g\nT3,,用乳片，患者有流感\n")
    variables = {"clinical_corpora": ",".join(map(str, corpora))}
    run_workflow(clinical_project, "clinical", **variables, **build_tiny_variables(encoder, 80))
    with (clinical_project / "training/clinical/entities.csv").open(encoding="utf-8-sig") as stream:
        columns = ("id", "text", "label", "assertion", "剂量")
        rows = {tuple(row[name] for name in columns) for row in csv.DictReader(stream)}
    assert rows >= {
        ("T1", "肺炎", "疾病", "negated", ""),
        ("T2", "维生素", "药物", "present", "0.1g"),
        ("T3", "流感", "疾病", "present", ""),
        ("P002", "BP", "检验", "present", ""),  # found by rule, in a bundled note
    }


@pytest.mark.slow
def test_clinical_tunes_on_the_sample_dev_file_by_default(clinical_project, encoder, capsys):
    run_workflow(clinical_project, "clinical-train", **build_tiny_variables(encoder, 1))
    assert "assets/clinical/dev.jsonl: 10 documents" in capsys.readouterr().err


@pytest.mark.slow
def test_compare_writes_one_table_row_for_each_config(project, encoder, corpus):
    run_workflow(project, "compare", train=corpus, dev=corpus, **build_tiny_variables(encoder, 1))
    assert len((project / "training/compare/table.md").read_text("utf-8").splitlines()) == 2 + 7


@pytest.mark.slow
def test_acupuncture_extracts_triplets_from_raw_abstracts(project, words, capsys):
    run_workflow(project, "acupuncture", words=words)
    assert ", AM, " in capsys.readouterr().out
    assert len((project / "training/acupuncture/facts.jsonl").read_text("utf-8").splitlines()) == 3
