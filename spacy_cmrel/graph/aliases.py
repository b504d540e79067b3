"""The user's aliases, which map a name to the name of its node."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from ..errors import InputError
from ..formats import sheets
from ..storage import json_values
from ..storage.decoding import read_lines
from .names import get_name_key

_ALIAS_COLUMNS = {"alias", "synonym", "别名", "同义词"}
_NAME_COLUMNS = {"name", "canonical", "标准名", "标准名称", "名称"}
_Row = tuple[object, str, str]  # the line, the alias and the name


def read_aliases(path: Path) -> dict[str, str]:
    """Return the name of each alias, from a JSON object or a table with those two columns."""
    aliases: dict[str, str] = {}
    rows = _read_json(path) if path.suffix.lower() == ".json" else _read_table(path)
    for line, alias, name in rows:
        if not (isinstance(name, str) and alias.strip() and name.strip()):
            raise InputError(
                f"{path}, line {line}: an alias needs one name, as text; got {alias!r}: {name!r}."
            )
        if (first := aliases.setdefault(alias.strip(), name.strip())) != name.strip():
            raise InputError(
                f"{path}, line {line}: the alias '{alias}' has two names: '{first}' and '{name}'."
            )
    return aliases


def _read_json(path: Path) -> Iterator[_Row]:
    for line, data in json_values.iter_json_values(path, read_lines(path)):
        if not isinstance(data, dict):
            raise InputError(f"{path}, line {line}: expected an object from alias to name.")
        yield from ((line, alias, name) for alias, name in data.items())


def _find_columns(header: list[str]) -> list[int]:
    names = list(map(sheets.normalize_column_name, header))
    matches = (columns.intersection(names) for columns in (_ALIAS_COLUMNS, _NAME_COLUMNS))
    return [names.index(min(match)) for match in matches if match]


def _read_table(path: Path) -> Iterator[_Row]:
    try:
        for line, header, cells in sheets.iter_rows(path, lambda h: len(_find_columns(h)) == 2):
            alias_index, name_index = _find_columns(header)
            yield line, cells[alias_index], cells[name_index]
    except sheets.MissingHeaderError:
        raise InputError(
            f"{path}, line 1: the aliases need a header with alias and name (别名, 标准名)."
        ) from None


def resolve_aliases(aliases: Mapping[str, str]) -> dict[str, str]:
    """Return the final name for the key of each alias and name, following an alias of an alias."""
    direct: dict[str, str] = {}
    for alias, name in aliases.items():
        first = direct.setdefault(get_name_key(alias), name)
        if get_name_key(first) != get_name_key(name):
            raise InputError(f"aliases gives '{alias}' two names: '{first}' and '{name}'.")
    names = {get_name_key(name): name for name in aliases.values()} | direct
    for key, name in names.items():
        visited = {key: key}
        while (following := names[get_name_key(name)]) != name:
            if get_name_key(name) in visited:
                cycle = " -> ".join(f"'{step}'" for step in (*visited.values(), name))
                raise InputError(f"aliases contains a cycle: {cycle}.")
            visited[get_name_key(name)] = name
            name = following
        names[key] = name
    return names
