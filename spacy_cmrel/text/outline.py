"""Finding the headings of a document, and how they nest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from .characters import INVISIBLE, normalize_characters
from .normalization import CharRange
from .titles import MAX_TOPIC_LENGTH, NUMERAL, SectionName, SectionNames, parse_title

FIELD = "field"  # the style of a section name with no heading mark, as in 主诉:
_TOPIC_BRACKET, _SECTION_BRACKET = "【topic】", "【】"
_NUMBER = (
    rf"第{NUMERAL}(?:[篇章节]|部分)|\({NUMERAL}\)|{NUMERAL}[、)]"
    r"|[0-9]{1,2}(?:(?:\.[0-9]{1,2}){1,5}\.?|\.(?![0-9])|(?=[ ](?![ ]*[型%~项例岁次])))"
)
_PHRASE = rf"(?:[0-9](?=[ ]?型))?(?![0-9]|\s(?!型))[^\n,。;!?:@]{{1,{MAX_TOPIC_LENGTH}}}?"
_LINE_START = re.compile(
    rf"""^[ ]{{0,8}}(?:
        (?P<hashes>\#{{1,6}})[ ]*+(?P<markdown>[^\s\#][^\n]{{0,200}}?)[ \#]{{0,20}}$
      | (?P<underlined>\w[^\n,。;!:]{{0,{MAX_TOPIC_LENGTH}}}+)\n={{3,}}+[ ]{{0,20}}$
      | 【(?P<bracket>[^】\n]{{1,{MAX_TOPIC_LENGTH}}})】
      | (?P<number>{_NUMBER})[ ]{{0,4}}(?:
            (?P<numbered>{_PHRASE}):?[ ]{{0,20}}$
          | [*【]{{0,2}}(?P<run_in>\w[\w、]{{0,20}}+)[*】]{{0,2}}[ :]
        )?
      | [*\[]{{0,2}}(?P<line>\w(?:[ ]{{0,4}}[\w、/]){{1,20}}+)[*\] ]{{0,20}}$
      | (?P<spaced>\w{{2,10}}+)[ ]
    )""",
    re.MULTILINE | re.VERBOSE,
)
_FIELD_MARK = re.compile(r"[:】\]]")
# Searched in the characters before a _FIELD_MARK: the text since the last punctuation.
_FIELD_NAME = re.compile(r"(?<![^\n。.;,!?:)\]】*\[【•-])[\w、/ ]++(?=\*{0,2}$)")
_MAX_FIELD_LENGTH = 32


@dataclass(eq=False, slots=True)
class Heading:
    """A heading, or an inline section name. All offsets index the document.

    style: the same string for headings of one level, such as "##", "(一)" or FIELD.
    name: the normalized title without numbering and decoration.
    topic: the part of the title that may name a topic.
    is_inline: whether other text follows on its line.
    is_terminator: whether it only ends an open section of its style, and starts nothing.
    path: the open headings after this one, outermost first.
    """

    start: int
    end: int
    style: str
    name: str = ""
    section: SectionName | None = None
    topic: CharRange | None = None
    is_condition: bool = False
    is_subtopic: bool = False
    is_inline: bool = False
    is_terminator: bool = False
    path: tuple[Heading, ...] = ()

    @property
    def is_markdown(self) -> bool:
        """Whether the heading starts with `#`."""
        return self.style[0] == "#"

    @property
    def has_list_style(self) -> bool:
        """Whether it is numbered with digits, as the items of lists also are."""
        return "1" in self.style and self.style[0] != "第"


def parse_outline(text: str, names: SectionNames) -> list[Heading]:
    """Return the headings of text in order, each with its `path`. names: the known sections."""
    text = normalize_characters(text).replace(INVISIBLE, " ")
    candidates = [*_remove_list_items(text, list(_iter_line_headings(text, names)))]
    candidates += _iter_fields(text, names)
    outline: list[Heading] = []
    line_end = -1
    for heading in sorted(candidates, key=lambda heading: (heading.start, -heading.end)):
        if outline and heading.start < outline[-1].end:
            continue
        _close_line_section(outline, line_end, heading.start)
        if _attach_heading(heading, outline[-1].path if outline else (), names):
            outline.append(heading)
            if heading.end > line_end:
                line_end = text.find("\n", heading.end) % (len(text) + 1)
            heading.is_inline = bool(text[heading.end : min(line_end, heading.end + 20)].strip())
    _close_line_section(outline, line_end, len(text))
    return outline


def get_section_heading(path: tuple[Heading, ...]) -> Heading | None:
    """Return the innermost heading of path that names a section; None if there is none."""
    return next((heading for heading in reversed(path) if heading.section), None)


def _get_number_style(number: str) -> str:
    return re.sub("[一二三四五六七八九十百零]+", "一", re.sub("[0-9]+", "1", number)).rstrip(".")


def _iter_line_headings(text: str, names: SectionNames) -> Iterator[Heading]:
    for match in _LINE_START.finditer(text):
        group = match.lastgroup or ""
        style = match["hashes"] or _get_number_style(match["number"] or "") or FIELD
        if group == "underlined":  # Markdown's other form of a first-level heading
            style = "#"
        if group in ("markdown", "underlined", "bracket", "numbered"):
            title, offset = parse_title(match[group]), match.start(group)
            name = match[group][slice(*title.name_range)]
            section = names.get_exact(name)
            if group == "numbered":  # the text may follow on the line, as in （四）家族史 父亲…
                section = section or names.get_exact(name.partition(" ")[0])
            heading = Heading(*match.span(), style, name, section)
            if title.topic and not heading.section:
                heading.topic = (offset + title.topic[0], offset + title.topic[1])
                heading.is_condition, heading.is_subtopic = title.is_condition, title.is_subtopic
            if group == "bracket":  # 【治疗】 is a part of 【肺炎】. An unknown name is not.
                heading.style = _TOPIC_BRACKET if heading.topic else _SECTION_BRACKET
            yield heading
        elif (section := names.get_exact(match[group])) and (group != "spaced" or section.is_note):
            yield Heading(*match.span(), style, match[group], section)
        elif match["number"]:
            yield Heading(match.start(), match.start(), style, is_terminator=True)


def _iter_fields(text: str, names: SectionNames) -> Iterator[Heading]:
    """Yield the section names that precede a colon or are in brackets, anywhere in a line."""
    for mark in _FIELD_MARK.finditer(text):
        match = _FIELD_NAME.search(text, max(mark.start() - _MAX_FIELD_LENGTH, 0), mark.start())
        if not match:
            continue
        # A space may separate two fields, or pad a name, as in "主 诉".
        for word in re.finditer(r"[^ ]+", match[0]):
            start = match.start() + word.start()
            name = text[start : match.end()]
            if section := names.get_exact(name):
                start -= text[max(start - 1, 0)] in "【["
                style = _SECTION_BRACKET if mark[0] == "】" else FIELD
                yield Heading(start, mark.end(), style, name, section)
                break


def _remove_list_items(text: str, headings: list[Heading]) -> Iterator[Heading]:
    """Yield the headings but for consecutive lines numbered with digits, which are a list."""
    items = {
        heading
        for first, second in pairwise(headings)
        if first.style == second.style
        and "1" in first.style
        and not text[first.end : second.start].strip()
        for heading in (first, second)
    }
    for heading in headings:
        if heading not in items or (heading.section and heading.section.is_note):
            yield heading
        else:
            yield Heading(heading.start, heading.start, heading.style, is_terminator=True)


def _closes(heading: Heading, open_heading: Heading) -> bool:
    """Return whether heading ends open_heading. Other styles nest in order of appearance."""
    if heading.is_terminator:
        is_section = bool(open_heading.section) and not open_heading.topic
        return is_section and heading.style == open_heading.style
    if heading.is_markdown:
        return not open_heading.is_markdown or open_heading.style >= heading.style
    if open_heading.style == FIELD:
        is_top_level = heading.style[0] in "第【"
        is_sibling = open_heading.is_inline and not heading.has_list_style
        return heading.style == FIELD or is_top_level or is_sibling
    if heading.style == _TOPIC_BRACKET and open_heading.style == _SECTION_BRACKET:
        return True
    return heading.style == open_heading.style


def _attach_heading(heading: Heading, path: tuple[Heading, ...], names: SectionNames) -> bool:
    """Set the heading's path from the previous one. Return False if it has no effect."""
    depth = next((i for i, above in enumerate(path) if _closes(heading, above)), len(path))
    if heading.is_terminator:
        heading.path = path[:depth]
        return depth < len(path)
    heading.path = (*path[:depth], heading)
    if not heading.section and (section := names.get_by_suffix(heading.name)):
        # Inside a section, a title such as 激素治疗 under 病因 names an item of that section.
        is_item = get_section_heading(heading.path) and not heading.is_condition
        if section.ends_topic or not (is_item or heading.topic and not heading.is_condition):
            heading.section = section
    return True


def _close_line_section(outline: list[Heading], line_end: int, position: int) -> None:
    """End at line_end a field such as 禁忌: in a paragraph of 治疗, if position is past it."""
    if not outline or position <= line_end:
        return
    field = outline[-1]
    if field.style == FIELD and field.is_inline and field.section and not field.section.is_note:
        parent = get_section_heading(field.path[:-1])
        if parent and parent.section and not parent.section.is_note:
            path = field.path[:-1]
            outline.append(Heading(line_end, line_end, FIELD, is_terminator=True, path=path))
