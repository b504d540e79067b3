"""The column names of tables, in English and Chinese."""

from .sheets import normalize_column_name
from .text_cells import TEXT_START_COLUMN

TEXT_NAMES = ["text", "sentence", "文本", "句子", "正文", "原文", "文本内容"]
ID_NAMES = ["id", "docid", "documentid", "编号", "文档编号", "文档id"]
_PREDICATE_NAMES = ["predicate", "relation", "relationtype", "关系", "谓语", "谓词", "关系类型"]
_ROLE_NAMES = {
    "subject": ["subject", "head", "主语", "主体", "头实体", "主实体", "实体1"],
    "object": ["object", "tail", "宾语", "客体", "尾实体", "客实体", "实体2"],
}
_SUFFIX_NAMES = {
    "": [""],
    "_label": ["label", "type", "类型", "类别"],
    "_start": ["start", "startchar"],
    "_end": ["end", "endchar"],
    "_assertion": ["assertion"],
}
_KEYS_BY_NAME = {
    **dict.fromkeys(TEXT_NAMES, "text"),
    **dict.fromkeys(ID_NAMES, "id"),
    **dict.fromkeys(_PREDICATE_NAMES, "predicate"),
    "assertion": "assertion",
    **dict.fromkeys(["score", "得分", "置信度"], "score"),
    **{
        role_name + suffix_name: role + suffix
        for role, role_names in _ROLE_NAMES.items()
        for role_name in role_names
        for suffix, suffix_names in _SUFFIX_NAMES.items()
        for suffix_name in suffix_names
    },
}
# In the table that we write, `sentence` is only part of the text.
_OWN_KEYS = {TEXT_START_COLUMN: TEXT_START_COLUMN, "sentence": "sentence", "section": "section"}


def get_column_keys(header: list[str], text_field: str | None = None) -> list[str]:
    """Return the key of each column of a table of triplets, or "" for an unknown column.

    text_field: the name of the text's column, if it is not a usual one.
    """
    names = list(map(normalize_column_name, header))
    keys = [_KEYS_BY_NAME.get(name, "") for name in names]
    if {"text", "subject_start"} <= set(header):
        keys = [_OWN_KEYS.get(name, key) for name, key in zip(header, keys, strict=True)]
    if text_field:
        text_name = normalize_column_name(text_field)
        keys = ["" if key == "text" else key for key in keys]
        keys = ["text" if n == text_name else key for n, key in zip(names, keys, strict=True)]
    return keys
