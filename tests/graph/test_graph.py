"""The graph's exports to Neo4j and networkx."""

import csv
import re

import ladybug
import pytest
import spacy

import spacy_cmrel
from spacy_cmrel import Concept, Entity, Triplet
from tests.examples import ROOT, write_jsonl

INJECTION_STRINGS = [
    "</script><script>alert(1)</script>",
    "=1+1",
    "'); DROP TABLE nodes; --",
    'a"b,c\\',
]


def build_note(
    record_id, text, subject, object_, score=0.9, assertion="present", predicate="临床表现"
):
    triplet = {
        "subject": {"text": subject, "label": "疾病"},
        "predicate": predicate,
        "score": score,
    }
    triplet["object"] = {"text": object_, "label": "症状", "assertion": assertion}
    return {"id": record_id, "text": text, "triplets": [triplet]}


NOTES = [
    build_note("007", "张某患ＣＯＰＤ，有咳\n嗽。", "ＣＯＰＤ", "咳\n嗽", 0.6),
    build_note("a;b", "入院。copd常有咳嗽。", "copd", "咳嗽", 0.8),
    build_note("009", "慢阻肺可见气短。", "慢阻肺", "气短", 0.3),
    build_note("010", "😀慢阻肺患者无发热。", "慢阻肺", "发热", assertion="negated"),
    *(build_note(f"h{i}", f"肺炎{text}", "肺炎", text) for i, text in enumerate(INJECTION_STRINGS)),
]


@pytest.fixture
def notes_path(tmp_path):
    return write_jsonl(tmp_path / "notes.jsonl", NOTES)


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, strict=True))


def read_edges(directory):
    names = {row["id:ID"]: row["name"] for row in read_table(directory / "nodes.csv")}
    return {
        (names[row[":START_ID"]], row[":TYPE"], names[row[":END_ID"]]): row
        for row in read_table(directory / "relationships.csv")
    }


def test_mentions_merge_into_edges_with_no_sentence_by_default(cmrel, notes_path, tmp_path):
    cmrel("convert", notes_path, tmp_path / "graph", "--to", "neo4j")
    rows = read_edges(tmp_path / "graph")
    cough = rows["ＣＯＰＤ", "临床表现", "咳嗽"]
    assert (cough["count:long"], cough["score:double"], cough["sources:string[]"]) == (
        "2",
        "0.8",
        "007;a%3Bb",
    )
    assert [edge_type for _, edge_type, name in rows if name == "发热"] == ["NEGATED_临床表现"]
    assert {name for subject, _, name in rows if subject == "肺炎"} == set(INJECTION_STRINGS)
    assert not any("张某" in file.read_text("utf-8") for file in (tmp_path / "graph").iterdir())
    cmrel("convert", notes_path, tmp_path / "graph", "--to", "neo4j", "--evidence")
    assert (
        read_edges(tmp_path / "graph")["ＣＯＰＤ", "临床表现", "咳嗽"]["evidence"]
        == "copd常有咳嗽。"
    )


def test_directory_with_other_files_is_not_replaced(cmrel, notes_path, tmp_path):
    assert "already" in cmrel("convert", notes_path, tmp_path, "--to", "neo4j", fails=True).err
    assert notes_path.exists()


def test_cypher_engine_loads_the_export_and_answers_the_query_in_the_docs(
    cmrel, notes_path, tmp_path
):
    (tmp_path / "aliases.csv").write_text(
        "别名;标准名\nCOPD;慢性阻塞性肺疾病\n慢性阻塞性肺疾病;慢阻肺\n", "gb18030"
    )
    cmrel(
        "convert",
        notes_path,
        tmp_path / "g",
        "--to",
        "neo4j",
        "--aliases",
        tmp_path / "aliases.csv",
    )
    execute = ladybug.Connection(
        ladybug.Database(":memory:", buffer_pool_size=1 << 28, max_db_size=1 << 30)
    ).execute

    def build_load_clause(name, column_count):
        path = (tmp_path / "g" / name).as_posix()
        typed = ", ".join(f"c{i} STRING" for i in range(column_count))
        options = """header=true, escape='"', quote='"', delim=','"""  # Neo4j's defaults
        return f"LOAD WITH HEADERS ({typed}) FROM '{path}' ({options})"

    execute("CREATE NODE TABLE Entity(id STRING PRIMARY KEY, name STRING)")
    execute(f"{build_load_clause('nodes.csv', 5)} CREATE (:Entity {{id: c0, name: c1}})")
    for edge_type in {edge_type for _, edge_type, _ in read_edges(tmp_path / "g")}:
        execute(f"CREATE REL TABLE `{edge_type}`(FROM Entity TO Entity, count INT64, score DOUBLE)")
        execute(
            f"{build_load_clause('relationships.csv', 9)} WHERE c2 = '{edge_type}' "
            "MATCH (s:Entity {id: c0}), (o:Entity {id: c1}) "
            f"CREATE (s)-[:`{edge_type}` {{count: to_int64(c6), score: to_double(c7)}}]->(o)"
        )
    (query,) = re.findall(r"```cypher\n(.*?)```", (ROOT / "docs/graph.md").read_text("utf-8"), re.S)
    assert execute(query).get_all() == [["咳嗽", 2, 0.8], ["气短", 1, 0.3]]
    assert {row[0] for row in execute(query.replace("慢阻肺", "肺炎")).get_all()} == set(
        INJECTION_STRINGS
    )


@pytest.mark.parametrize(
    ("aliases", "cause"),
    [('{"甲": "乙", "乙": "甲"}', "cycle"), ('{"a": "乙", "A": "丙"}', "two names")],
)
def test_inconsistent_aliases_are_refused(cmrel, notes_path, tmp_path, aliases, cause):
    (tmp_path / "a.json").write_text(aliases, "utf-8")
    assert (
        cause
        in cmrel(
            "convert",
            notes_path,
            tmp_path / "g",
            "--to",
            "neo4j",
            "--aliases",
            tmp_path / "a.json",
            fails=True,
        ).err
    )
    assert not (tmp_path / "g").exists()


@pytest.fixture
def docs():
    doc = spacy.blank("zh")("肺癌在左肺上叶，无咯血")
    cancer = Entity("肺癌", "疾病", 0, 2)
    doc._.triplets = [
        Triplet(cancer, "部位", Entity("左肺", "部位", 3, 5), score=0.5),
        Triplet(cancer, "部位", Entity("左肺上叶", "部位", 3, 7)),
        Triplet(cancer, "表现", Entity("咯血", "症状", 9, 11, assertion="negated")),
    ]
    return [doc, doc]


def test_networkx_graph_has_merged_nodes_and_typed_edges(docs):
    graph = spacy_cmrel.to_networkx(
        zip(docs, ["007", "008"], strict=True), aliases={"左肺上叶": "左肺"}
    )
    neighbours = graph["疾病", "肺癌"]
    assert list(neighbours["症状", "咯血"]) == ["NEGATED_表现"]
    edge = {
        "predicate": "部位",
        "assertion": "present",
        "count": 4,
        "score": 1,
        "sources": ["007", "008"],
    }
    assert neighbours["部位", "左肺"]["部位"] == edge
    assert graph.nodes["部位", "左肺"]["aliases"] == ["左肺上叶"]


def test_networkx_does_not_merge_two_concepts_with_one_name():
    doc = spacy.blank("zh")("喘鸣，喘鸣，发绀")
    symptom = Entity("发绀", "症状", 6, 8)
    doc._.triplets = [
        Triplet(Entity("喘鸣", "疾病", i, i + 2, concept=Concept(code, "喘鸣", 1)), "表现", symptom)
        for i, code in ((0, "P28"), (3, "Q31"))
    ]
    codes = [code for _, code in spacy_cmrel.to_networkx(doc).nodes(data="code")]
    assert sorted(codes) == ["", "P28", "Q31"]


def test_neo4j_nodes_have_aliases_and_codes(cmrel, tmp_path):
    notes = [build_note("1", f"{name}咳嗽", name, "咳嗽") for name in ("慢阻肺", "a;b")]
    for note in notes:
        note["triplets"][0]["subject"]["concept"] = {"code": "J44.9", "name": "慢性阻塞性肺病"}
    cmrel("convert", write_jsonl(tmp_path / "n.jsonl", notes), tmp_path / "g", "--to", "neo4j")
    nodes = [list(row.values())[1:] for row in read_table(tmp_path / "g/nodes.csv")]
    assert nodes == [["慢性阻塞性肺病", "疾病", "慢阻肺;a%3Bb", "J44.9"], ["咳嗽", "症状", "", ""]]


@pytest.mark.parametrize(
    "record_id", ["病历/张三.txt", "张三.DOCX", "张三.csv:2", "张三.xlsx:2 of 表1", "张三.zip/1"]
)
def test_neo4j_export_omits_file_names_of_a_previous_output(cmrel, tmp_path, record_id):
    notes = [build_note(name, "肺炎咳嗽", "肺炎", "咳嗽") for name in ("007", record_id)]
    arguments = write_jsonl(tmp_path / "n.jsonl", notes), tmp_path / "g", "--to", "neo4j"
    cmrel("convert", *arguments)
    assert not any("张三" in file.read_text("utf-8") for file in (tmp_path / "g").iterdir())
    sources = [row["source"] for row in read_table(tmp_path / "g/sources.csv")]
    assert sources == ["007", "document-2"]
    cmrel("convert", *arguments, "--evidence")
    assert read_table(tmp_path / "g/sources.csv")[1]["source"] == record_id


def test_neo4j_export_omits_brat_file_name(cmrel, tmp_path):
    (tmp_path / "张三.txt").write_text("肺炎咳嗽", "utf-8")
    annotations = "T1\t疾病 0 2\t肺炎\nT2\t症状 2 4\t咳嗽\nR1\t表现 Arg1:T1 Arg2:T2\n"
    (tmp_path / "张三.ann").write_text(annotations, "utf-8")
    cmrel("convert", tmp_path / "张三.ann", tmp_path / "g", "--to", "neo4j")
    assert [row["source"] for row in read_table(tmp_path / "g/sources.csv")] == ["document-1"]
