"""Reading a vocabulary and coded mentions from the tables that hospitals have."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from ...console.log import logger
from ...errors import InputError
from ...formats import sheets
from ...graph.names import has_han_character
from ...storage.decoding import read_lines
from ...storage.json_values import FieldError, get_field, iter_json_values
from .vocabulary import Vocabulary

ANSWER_SEPARATOR = "##"
_CODE = re.compile(r"(?!ICD)[A-Za-z]{0,8}[-_:]?\d[\dA-Za-z.+†*/_\- ]*")
# Column names, after `sheets.normalize_column_name`. Earlier patterns take precedence.
_GROUP_OR_INDEX = "章|节|类目|亚目|细目|附加|星号|拼音|助记|五笔|英文|类别|分类名"
_CODE_COLUMNS = (
    rf"(?!{_GROUP_OR_INDEX})\S{{0,16}}(编码|代码|code)|icd\d*(cm\d?)?",
    r"\S{0,8}(编码|代码|编号)|(concept)?id",
)
_NAME_COLUMNS = (
    rf"(?!{_GROUP_OR_INDEX})\S{{0,16}}(名称|name)|标准[名词]|term|title|description",
    r"\S{0,8}名称|疾病|诊断|手术|操作|术语|病名",
)
_MENTION_COLUMNS = (
    r"mention|text|alias|synonym|别名|同义词|(原始|院内|临床)\S{0,6}(?<!码)|\S{0,4}原[词文]",
)
_ANSWER_COLUMNS = (
    rf"(?!原始|院内){_CODE_COLUMNS[0]}",
    r"normalizedresult|canonical|concept|(标准|归一)\S{0,6}(?<!码)",
    *_NAME_COLUMNS,
)

_Columns = list[list[int]]  # for each field, the indices of the columns that may hold it


def _find_columns(header: list[str], *fields: tuple[str, ...]) -> _Columns | None:
    """Return the columns whose names match each field's patterns, or None if a field has none."""
    names = [re.sub(r"\(.*\)$", "", sheets.normalize_column_name(cell)) for cell in header]
    columns: _Columns = []
    for patterns in fields:
        matches = [
            index
            for pattern in patterns
            for index, name in enumerate(names)
            if re.fullmatch(pattern, name) and not any(index in earlier for earlier in columns)
        ]
        columns.append(list(dict.fromkeys(matches)))
    return columns if all(columns) else None


def _read_fields(
    path: Path,
    fields: tuple[tuple[str, ...], ...],
    infer_columns: Callable[[list[str]], _Columns | None],
) -> Iterator[tuple[str, list[list[str]]]]:
    """Yield each row's line, and the non-empty cells of each field in order of precedence.

    infer_columns: returns the columns of a table with no header from its first row, or None if
        that row is not data.
    """
    first_rows: list[list[str]] = []  # of tables with no header, which `sheets.iter_rows` omits

    def is_table_start(cells: list[str]) -> bool:
        if _find_columns(cells, *fields):
            return True
        if is_data := bool(infer_columns(cells)):
            first_rows[:] = [cells]
        return is_data

    def select_cells(cells: list[str], columns: _Columns | None) -> list[list[str]]:
        assert columns
        return [[cells[i].strip() for i in indices if cells[i].strip()] for indices in columns]

    previous_header, columns = None, None
    for line, header, cells in sheets.iter_rows(path, is_table_start):
        if header is not previous_header:
            previous_header, columns = header, _find_columns(header, *fields)
            if not columns:
                columns = infer_columns(header)
                yield "1", select_cells(header, columns)
            first_rows.clear()
        yield line, select_cells(cells, columns)
    for cells in first_rows:  # a table of one row
        yield "1", select_cells(cells, infer_columns(cells))


def _infer_vocabulary_columns(cells: list[str]) -> _Columns | None:
    cells = [cell.strip() for cell in cells]
    codes = [index for index, cell in enumerate(cells) if _CODE.fullmatch(cell)]
    names = [index for index, cell in enumerate(cells) if cell and index not in codes]
    if not (codes and names):
        return None
    name = max(names, key=lambda index: has_han_character(cells[index]))
    # An integer before another code is a row number.
    code = next((index for index in codes if not cells[index].isdigit()), codes[-1])
    return [[code], [name]]


def read_vocabulary(path: Path) -> list[tuple[str, str]]:
    """Return the (code, name) pairs of a CSV, TSV or xlsx table, with a header or without."""
    entries, skipped_lines = [], []
    fields = _CODE_COLUMNS, _NAME_COLUMNS
    try:
        for line, (codes, names) in _read_fields(path, fields, _infer_vocabulary_columns):
            if codes and names:
                entries.append((codes[0], names[0]))
            else:
                skipped_lines.append(line)
    except sheets.MissingHeaderError:
        pass
    if not entries:
        raise InputError(
            f"{path}: found no row with a code and a name. The vocabulary must be a CSV, TSV or "
            "xlsx table with the columns code and name (编码, 名称)."
        )
    if skipped_lines:
        logger.warning(
            f"{path}: skipped {len(skipped_lines):,} rows that lack a code or a name; "
            f"the first is on line {skipped_lines[0]}."
        )
    return entries


def _split_answer(answer: str) -> list[str]:
    return [part.strip() for part in answer.split(ANSWER_SEPARATOR) if part.strip()]


def _read_json_synonyms(path: Path) -> Iterator[tuple[str, list[str]]]:
    for line, data in iter_json_values(path, read_lines(path)):
        try:
            if isinstance(data, dict) and "text" not in data:  # from mention to name or code
                yield from ((key, _split_answer(get_field(data, key, str))) for key in data)
            else:
                answer = get_field(data, "normalized_result", str)
                yield get_field(data, "text", str), _split_answer(answer)
        except FieldError as error:
            raise InputError(f"{path}, line {line}: {error}.") from None


def _read_table_synonyms(path: Path, vocabulary: Vocabulary) -> Iterator[tuple[str, list[str]]]:
    def is_known(answer: str) -> bool:
        return any(map(vocabulary.find_concepts, _split_answer(answer)))

    def infer_columns(cells: list[str]) -> _Columns | None:
        texts = [i for i, cell in enumerate(cells) if cell.strip() and not _CODE.fullmatch(cell)]
        answers = [i for i, cell in enumerate(cells) if i not in texts[:1] and is_known(cell)]
        return [texts[:1], answers] if texts and answers else None

    fields = _MENTION_COLUMNS, _ANSWER_COLUMNS
    try:
        for _, (mentions, answers) in _read_fields(path, fields, infer_columns):
            if mentions:
                answer = max(answers, key=is_known, default="")
                yield mentions[0], _split_answer(answer)
    except sheets.MissingHeaderError:
        return


def read_synonyms(path: Path, vocabulary: Vocabulary) -> list[tuple[str, list[str]]]:
    """Return the mentions of a table or a JSON file, each with the codes or names of its concepts.

    vocabulary: identifies the columns of a table with no header, and must have some of the answers.
    """
    is_json = path.suffix.lower() in (".json", ".jsonl")
    rows = _read_json_synonyms(path) if is_json else _read_table_synonyms(path, vocabulary)
    synonyms = list(rows)
    if not any(vocabulary.find_concepts(part) for _, answer in synonyms for part in answer):
        raise InputError(
            f"{path}: found no mention whose code or name is in the vocabulary. The synonyms must "
            "have the columns mention, and code or name (原始词, 标准词), or be CHIP-CDN's JSON."
        )
    return synonyms
