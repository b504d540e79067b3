"""Reading Word documents."""

import io
import zipfile

import docx
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image

from spacy_cmrel.errors import InputError
from spacy_cmrel.formats import word
from spacy_cmrel.formats.inputs import Inputs

NAMESPACES = (
    nsdecls("w") + ' xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def read_document(path):
    (record,) = Inputs([path]).read()
    return record.text


@pytest.fixture
def document():
    return docx.Document()


@pytest.fixture
def read_text(document, tmp_path):
    def save_and_read():
        document.save(tmp_path / "a.docx")
        return read_document(tmp_path / "a.docx")

    return save_and_read


def build_run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def add_xml(document, xml):
    document.element.body.extend(parse_xml(f"<w:body {NAMESPACES}>{xml}</w:body>"))


def test_heading_styles_become_markdown_headings(document, read_text):
    custom_style = document.styles.add_style("小节", 1)
    custom_style.base_style = document.styles["Heading 2"]
    document.styles.add_style("toc 1", 1)
    for text, style in [("痛风\t1", "toc 1"), ("痛风", "Heading 1"), ("", "Heading 2")]:
        document.add_paragraph(text, style)
    document.add_paragraph("治疗", custom_style)
    document.add_paragraph("宜用别嘌醇。\n多饮水。")
    add_xml(document, f'<w:p><w:pPr><w:outlineLvl w:val="2"/></w:pPr>{build_run("手术")}</w:p>')
    assert read_text() == "# 痛风\n\n## 治疗\n\n宜用别嘌醇。\n多饮水。\n\n### 手术\n"


def test_headings_nest_under_the_title(document, read_text):
    document.add_heading("痛风", 0)
    document.add_heading("治疗", 1)
    assert read_text() == "# 痛风\n\n## 治疗\n"


def test_table_is_read_in_order_with_merged_cells(document, read_text):
    document.add_paragraph("前")
    table = document.add_table(4, 2)
    table.cell(1, 0).merge(table.cell(2, 0)).text = "痛风"
    table.cell(3, 0).merge(table.cell(3, 1)).text = "主诉：\n足痛"
    for index, text in {(0, 0): "病", (0, 1): "药", (1, 1): "甲|乙", (2, 1): "丙\n丁"}.items():
        table.cell(*index).text = text
    document.add_paragraph("后")
    rows = "| 病 | 药 |\n| --- | --- |\n| 痛风 | 甲\\|乙 |\n| 痛风 | 丙 丁 |"
    assert read_text() == f"前\n\n{rows}\n\n主诉：\n足痛\n\n后\n"


TEXT_BOX = f"<w:txbxContent><w:p>{build_run('框')}</w:p></w:txbxContent>"
SUPERSCRIPT = '<w:vertAlign w:val="superscript"/>'


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        (f"<w:ins>{build_run('无')}</w:ins><w:del>{build_run('有')}</w:del>", "无"),
        (f"<w:moveFrom>{build_run('旧')}</w:moveFrom><w:moveTo>{build_run('新')}</w:moveTo>", "新"),
        (f"<w:sdt><w:sdtContent>{build_run('否认')}</w:sdtContent></w:sdt>", "否认"),
        (build_run("提示", "<w:vanish/>") + build_run("正文", '<w:vanish w:val="0"/>'), "正文"),
        (build_run("5×10") + build_run("9", SUPERSCRIPT) + build_run("/L"), "5×10^9/L"),
        (build_run("m") + build_run("2", SUPERSCRIPT), "m2"),
        ('<w:r><w:t>5</w:t><w:sym w:font="Symbol" w:char="F06D"/><w:t>g</w:t></w:r>', "5μg"),
        (
            f"<w:r><mc:AlternateContent><mc:Choice>{TEXT_BOX}</mc:Choice>"
            f"<mc:Fallback>{TEXT_BOX}</mc:Fallback></mc:AlternateContent><w:t>正文</w:t></w:r>",
            "正文\n\n框",
        ),
    ],
    ids=["revision", "move", "control", "hidden", "exponent", "unit", "symbol", "text box"],
)
def test_paragraph_has_the_text_that_word_displays(document, read_text, xml, expected):
    add_xml(document, f"<w:sdt><w:sdtContent><w:p>{xml}</w:p></w:sdtContent></w:sdt>")
    assert read_text() == expected + "\n"


def test_footnote_follows_its_paragraph(document, read_text):
    note = f'<w:footnote w:id="2"><w:p>{build_run("注")}</w:p></w:footnote>'
    xml = f"<w:footnotes {NAMESPACES}>{note}</w:footnotes>".encode()
    part = Part(PackURI("/word/footnotes.xml"), "application/xml", xml, document.part.package)
    document.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.FOOTNOTES)
    add_xml(document, '<w:p><w:r><w:t>甲</w:t><w:footnoteReference w:id="2"/></w:r></w:p>')
    add_xml(document, f"<w:p>{build_run('乙')}</w:p>")
    assert read_text() == "甲\n\n注\n\n乙\n"


def test_document_with_only_an_image_is_reported(document, read_text):
    Image.new("L", (8, 8)).save(image := io.BytesIO(), "PNG")
    document.add_picture(image)
    with pytest.raises(InputError, match=r"a\.docx: .*images and no text"):
        read_text()


def test_embedded_html_is_reported(document, read_text):
    add_xml(document, "<w:altChunk/>")
    with pytest.raises(InputError, match=r"a\.docx: .*embeds HTML"):
        read_text()


def test_oversized_package_is_rejected(read_text, monkeypatch):
    monkeypatch.setattr(word, "MAX_XML_BYTES", 1000)
    with pytest.raises(InputError, match="more than 1,000 bytes"):
        read_text()


def test_file_of_another_type_is_reported(tmp_path):
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as package:
        package.writestr("a.txt", "a")
    causes = {b"\xd0\xcf\x11\xe0\xa1": "encrypted", b"": "corrupt", archive.getvalue(): "corrupt"}
    for content, cause in causes.items():
        (tmp_path / "a.docx").write_bytes(content)
        with pytest.raises(InputError, match=rf"a\.docx: .*{cause}"):
            read_document(tmp_path / "a.docx")
