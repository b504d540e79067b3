"""Reading PDFs, as ReportLab and Chromium write them."""

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfgen.canvas import Canvas

from spacy_cmrel.errors import InputError
from spacy_cmrel.formats import pdf
from spacy_cmrel.formats.inputs import Inputs

FONT = "STSong-Light"
FULL_LINE = "患者常有怕热多汗心悸失眠" * 3 + "并伴有甲"  # 40 characters: the width of the text area
registerFont(UnicodeCIDFont(FONT))


def read_document(path, *args):
    (record,) = Inputs([path]).read(*args)
    return record.text


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.pdf"


@pytest.fixture
def canvas(path):
    return Canvas(str(path))


@pytest.fixture
def read_text(canvas, path):
    def save_and_read(*args):
        canvas.save()
        return read_document(path, *args)

    return save_and_read


def draw_lines(canvas, *lines, x=60, y=700, size=12):
    canvas.setFont(FONT, size)
    for index, line in enumerate(lines):
        canvas.drawString(x, y - 1.5 * size * index, line)


def draw_scan(canvas):
    canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 595, 842)


def test_wrapped_lines_are_joined_and_short_lines_are_not(canvas, read_text):
    draw_lines(canvas, FULL_LINE, "状腺肿大。", "无咳嗽", "高血压十年")
    assert read_text() == f"{FULL_LINE}状腺肿大。\n\n无咳嗽\n\n高血压十年\n"


def test_paragraph_continues_across_pages_without_headers_and_page_numbers(canvas, read_text):
    for number, line in enumerate([FULL_LINE, "状腺肿大。"], 1):
        draw_lines(canvas, f"某某杂志第{number}页", y=800, size=9)
        draw_lines(canvas, line)
        draw_lines(canvas, f"- {number} -", x=290, y=30, size=9)
        canvas.showPage()
    assert read_text() == f"{FULL_LINE}状腺肿大。\n"


def test_font_sizes_give_heading_levels(canvas, read_text):
    draw_lines(canvas, "痛风", y=740, size=20)
    draw_lines(canvas, "治疗", size=15)
    draw_lines(canvas, "宜用别嘌醇。", y=670)
    assert read_text() == "# 痛风\n\n## 治疗\n\n宜用别嘌醇。\n"


def test_columns_are_read_one_after_the_other(canvas, read_text):
    lines = [character * 18 for character in "甲乙丙丁戊己庚辛"]
    draw_lines(canvas, *lines[:4])
    draw_lines(canvas, *lines[4:], x=320)
    canvas.showPage()
    draw_lines(canvas, "壬" * 18, "癸。")
    assert read_text() == "".join(lines) + "壬" * 18 + "癸。\n"


def test_form_values_follow_their_labels_in_any_drawing_order(canvas, read_text):
    draw_lines(canvas, "既往史：", "家族史：")
    draw_lines(canvas, "痛风", "肺癌", x=108)
    assert read_text() == "既往史：痛风\n\n家族史：肺癌\n"


def test_ruled_table_keeps_its_cells_and_its_position(canvas, read_text):
    draw_lines(canvas, "前", y=740)
    canvas.grid([55, 155, 255], [715, 690, 640])
    draw_lines(canvas, "病")
    draw_lines(canvas, "药", x=160)
    draw_lines(canvas, "痛风", y=675)
    draw_lines(canvas, "别嘌", "醇", x=160, y=675)
    draw_lines(canvas, "后", y=600)
    assert read_text() == "前\n\n| 病 | 药 |\n| --- | --- |\n| 痛风 | 别嘌醇 |\n\n后\n"


def test_superscript_exponent_is_read_with_a_caret(canvas, read_text):
    text = canvas.beginText(60, 700)
    for content, size, rise in [("白细胞5×10", 12, 0), ("12", 8, 4), ("/L", 12, 0)]:
        text.setFont(FONT, size)
        text.setRise(rise)
        text.textOut(content)
    canvas.drawText(text)
    assert read_text() == "白细胞5×10^12/L\n"


def test_overprinted_text_and_watermarks_are_removed(canvas, read_text):
    draw_lines(canvas, "常常喘息。")
    draw_lines(canvas, "常常喘息。", x=60.3)
    canvas.rotate(45)
    draw_lines(canvas, "内部资料", x=400, y=100, size=40)
    assert read_text() == "常常喘息。\n"


def test_scanned_pdf_is_reported_by_name(canvas, read_text):
    draw_scan(canvas)
    draw_lines(canvas, "扫描件")
    with pytest.raises(InputError, match=r"a\.pdf: .*scanned"):
        read_text()


def test_scanned_page_is_reported_and_the_other_pages_are_read(canvas, read_text):
    draw_lines(canvas, "正文。")
    canvas.showPage()
    draw_scan(canvas)
    errors = []
    assert read_text(errors.append) == "正文。\n"
    assert len(errors) == 1 and "a.pdf, page 2: scanned" in str(errors[0])


def test_encrypted_pdf_is_reported_by_name(canvas, read_text):
    canvas.setEncrypt("password")
    draw_lines(canvas, "正文。")
    with pytest.raises(InputError, match=r"a\.pdf: .*encrypted"):
        read_text()


def test_text_over_the_limit_is_rejected(canvas, read_text, monkeypatch):
    monkeypatch.setattr(pdf, "MAX_CHARACTERS", 10)
    draw_lines(canvas, FULL_LINE)
    with pytest.raises(InputError, match="more than 10 characters"):
        read_text()


@pytest.mark.parametrize("ratio", [0, 0.1, 0.5])
def test_truncated_pdf_is_reported_by_name(canvas, path, ratio):
    draw_lines(canvas, "正文。")
    content = canvas.getpdfdata()
    path.write_bytes(content[: int(len(content) * ratio)])
    with pytest.raises(InputError, match=r"a\.pdf: "):
        read_document(path)


@pytest.mark.slow
def test_chromium_pdf_gives_the_text_of_its_page(browser, path):
    paragraph = "幽门螺杆菌感染可见于老人和儿童，长期用药者应查血常规和骨髓。" * 70
    page = browser.new_page()
    page.set_content(f"<html lang=zh><h1>溃疡</h1><h2>病因</h2><p>{paragraph}<p>无发热。")
    margin = dict.fromkeys(["top", "bottom", "left", "right"], "25mm")
    page.pdf(path=path, format="A4", margin=margin, display_header_footer=True)
    page.close()
    assert read_document(path) == f"# 溃疡\n\n## 病因\n\n{paragraph}\n\n无发热。\n"
