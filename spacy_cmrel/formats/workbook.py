"""The cells of an xlsx workbook, as the strings that a spreadsheet shows.

The XML is parsed here because openpyxl's streaming reader omits merged ranges, cannot tell an
empty cell from a formula with no saved value, and fails on styles that Excel accepts.
"""

import posixpath
import re
import zipfile
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal
from xml.etree.ElementTree import Element, ParseError, fromstring, iterparse

from ..errors import InputError, require_extra
from ..storage.paths import InputPath
from .cells import InvalidCell
from .number_formats import format_number

with require_extra("tables"):
    from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
    from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries
    from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

# The built-in formats for dates and times in Chinese locales, which a file does not define.
_CHINESE_DATE_FORMATS = dict.fromkeys([*range(27, 37), *range(50, 59)], "yyyy-mm-dd")
_ESCAPED_CHARACTER = re.compile(r"_x(00[0-9A-Fa-f]{2})_")


@dataclass
class Sheet:
    """A worksheet.

    rows: the cells that are not empty, by row number and then by column index.
    merged_ranges: the column index, first row number and last row number of each.
    """

    name: str
    is_hidden: bool
    rows: dict[int, dict[int, str]]
    merged_ranges: list[tuple[int, int, int]]

    def fill_merged_cells(self, header_row: int) -> None:
        """Copy each merged cell below header_row into the other rows with content that it spans."""
        numbers = sorted(self.rows)
        for column, first, last in self.merged_ranges:
            if first > header_row and column in self.rows.get(first, ()):
                for number in numbers[bisect_right(numbers, first) : bisect_right(numbers, last)]:
                    self.rows[number][column] = self.rows[first][column]


def read_sheets(path: InputPath) -> list[Sheet]:
    """Return the worksheets of the workbook at path, in order."""
    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            return list(_WorkbookParser(archive).iter_sheets())
    except zipfile.BadZipFile, zlib.error, ParseError, LookupError, ValueError, ArithmeticError:
        raise InputError(
            f"{path}, line 1: an archive that is no xlsx workbook, or is damaged."
        ) from None


def _unescape_text(text: str) -> str:
    return _ESCAPED_CHARACTER.sub(lambda match: chr(int(match[1], 16)), text)


def _join_runs(string: Element) -> str:
    """Return the text of a string element, without its phonetic guides."""
    runs = (*string.findall("{*}t"), *string.findall("{*}r/{*}t"))
    return _unescape_text("".join(run.text or "" for run in runs))


class _WorkbookParser:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.root = fromstring(archive.read("xl/workbook.xml"))
        self.parts: dict[str, str] = {}  # by the id of the relationship, and by its type
        for link in fromstring(archive.read("xl/_rels/workbook.xml.rels")):
            part = posixpath.normpath(posixpath.join("/xl", link.attrib["Target"])).lstrip("/")
            self.parts[link.attrib["Id"]] = self.parts[link.attrib["Type"].split("/")[-1]] = part
        self.strings = [_join_runs(string) for string in self._read_part("sharedStrings")]
        styles = self._read_part("styles")
        formats = {**BUILTIN_FORMATS, **_CHINESE_DATE_FORMATS}
        for format in styles.findall("{*}numFmts/{*}numFmt"):
            formats[int(format.attrib["numFmtId"])] = format.attrib["formatCode"]
        self.number_formats = {
            index: formats.get(int(style.get("numFmtId", 0)), "General")
            for index, style in enumerate(styles.findall("{*}cellXfs/{*}xf"))
        }
        systems = {element.get("date1904") for element in self.root.findall("{*}workbookPr")}
        self.epoch = MAC_EPOCH if systems & {"1", "true"} else WINDOWS_EPOCH

    def _read_part(self, part_type: str) -> Element:
        is_present = self.parts.get(part_type) in self.archive.namelist()
        return fromstring(self.archive.read(self.parts[part_type])) if is_present else Element("")

    def iter_sheets(self) -> Iterator[Sheet]:
        for element in self.root.findall("{*}sheets/{*}sheet"):
            (link_id,) = (value for key, value in element.items() if key.endswith("}id"))
            sheet = Sheet(
                element.attrib["name"], element.get("state", "visible") != "visible", {}, []
            )
            self._parse_sheet(self.parts[link_id], sheet)
            yield sheet

    def _parse_sheet(self, part: str, sheet: Sheet) -> None:
        row_number = 0
        with self.archive.open(part) as file:
            for _, element in iterparse(file):
                if element.tag.endswith("}row"):
                    row_number = int(float(element.get("r", row_number + 1)))
                    if cells := dict(self._parse_row(element)):
                        sheet.rows[row_number] = cells
                    element.clear()
                elif element.tag.endswith("}mergeCell"):
                    column, first, _, last = range_boundaries(element.attrib["ref"])
                    sheet.merged_ranges.append(((column or 1) - 1, first or 1, last or 1))

    def _parse_row(self, row: Element) -> Iterator[tuple[int, str]]:
        column = 0
        for cell in row:
            column = coordinate_to_tuple(cell.attrib["r"])[1] if "r" in cell.attrib else column + 1
            if text := self._parse_cell(cell):
                yield column - 1, text

    def _parse_cell(self, cell: Element) -> str:
        children = {child.tag.rpartition("}")[2]: child for child in cell}
        cell_type, value = cell.get("t", "n"), children["v"].text if "v" in children else None
        if "is" in children:
            return _join_runs(children["is"])
        if not value:
            is_uncomputed = "f" in children and (cell_type != "str" or "v" not in children)
            return InvalidCell("a formula with no saved value") if is_uncomputed else ""
        match cell_type:
            case "s":
                return self.strings[int(value)]
            case "b":
                return str(value == "1")
            case "e":
                return InvalidCell(value)
            case "n":
                style = int(cell.get("s") or 0)
                return self._format_value(Decimal(value), self.number_formats.get(style, ""))
        return _unescape_text(value)

    def _format_value(self, number: Decimal, number_format: str) -> str:
        if not is_date_format(number_format) or not 0 <= number < 2_958_466:  # the year 10000
            return format_number(number, number_format)
        timestamp = from_excel(float(number), self.epoch, is_timedelta_format(number_format))
        is_date = isinstance(timestamp, datetime) and timestamp.time() == time()
        return timestamp.date().isoformat() if is_date else str(timestamp)
