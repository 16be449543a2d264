"""The tables of a LaTeX source."""

import re
from collections.abc import Iterator

from pylatexenc import latex2text, latexwalker
from pylatexenc.latexwalker import LatexEnvironmentNode, LatexMacroNode, LatexNode, LatexSpecialsNode
from pylatexenc.macrospec import EnvironmentSpec, MacroSpec

from histobench.auditing.reading.formats.grids import Grid, Span, spread

_TABULARS = {
    "tabular": "[{",
    "tabular*": "{[{",
    "tabularx": "{{",
    "tabulary": "{{",
    "longtable": "[{",
    "tblr": "[{",
}
_ROW_ENDS = ("\\", "tabularnewline")
# Macros and their arguments. Of the first kind only the last argument is text, of the second none.
_WRAPPERS = {
    "multicolumn": "{{{", "multirow": "[{[{[{", "makecell": "[{", "thead": "[{", "shortstack": "[{",
    "textcolor": "[{{", "colorbox": "{{", "rotatebox": "[{{", "scalebox": "{{", "resizebox": "*{{{",
    "parbox": "[{{", "num": "[{", "mathbf": "{", "bm": "{", "boldsymbol": "{", "textbf": "{",
    "underline": "{", "mbox": "{", "texttt": "{", "textsf": "{",
}  # fmt: skip
_SILENT = {
    "caption": "*[{", "cite": "*[[{", "citep": "*[[{", "citet": "*[[{", "label": "{", "cline": "{",
    "hhline": "{", "cellcolor": "[{", "rowcolor": "[{", "color": "[{", "phantom": "{", "hspace": "*{",
    "vspace": "*{", "rule": "[{{", "tnote": "{", "footnote": "[{", "footnotemark": "[", "noalign": "{",
    "toprule": "[", "midrule": "[", "bottomrule": "[", "addlinespace": "[", "specialrule": "{{{",
    "Xhline": "{", "textsuperscript": "{", "sout": "{", "deleted": "[{",
}  # fmt: skip
_COMMENT = re.compile(r"(?<!\\)%.*")
_DISABLED = re.compile(r"\\iffalse\b.*?\\(?:fi|else)\b|\\begin\{comment\}.*?\\end\{comment\}", re.DOTALL)
# Where an author's own macro would join two numbers into one: `95\std{3}`, `\shade{9}93.5`, `\pair{95}{3}`.
_JOINT = re.compile(r"(?<=[\d}])(?=\{\\)|(?<=\d)(?=\\)|(?<=\})(?=\{)|(?<=\d\})(?=\d)")
_PARTIAL_RULE = re.compile(
    r"\\cmidrule(?:\[[^]]*\])?(?:\([^)]*\))?\{[^}]*\}"
)  # round brackets are no argument
_REGION = re.compile(
    rf"\\begin\{{(table\*?|sidewaystable\*?|wraptable|{'|'.join(map(re.escape, _TABULARS))})\}}"
    r"|\\(?:input|include)\{([^}]*)\}"
)


def _last_argument(node: LatexMacroNode, l2tobj: latex2text.LatexNodes2Text) -> str:
    return str(l2tobj.nodelist_to_text(node.nodeargd.argnlist[-1:])) if node.nodeargd else ""


_SYNTAX = latexwalker.get_default_latex_context_db()
_SYNTAX.add_context_category(
    "tables",
    macros=[MacroSpec(name, arguments) for name, arguments in (_WRAPPERS | _SILENT).items()],
    environments=[EnvironmentSpec(name, arguments) for name, arguments in _TABULARS.items()],
    prepend=True,
)
_MEANINGS = latex2text.get_default_latex_context_db()
_MEANINGS.add_context_category(
    "tables",
    macros=[latex2text.MacroTextSpec(name, _last_argument) for name in _WRAPPERS]
    + [latex2text.MacroTextSpec(name, " ") for name in _SILENT],
    prepend=True,
)
_WRITER = latex2text.LatexNodes2Text(_MEANINGS)


def latex_tables(text: str) -> Iterator[Grid]:
    text = _DISABLED.sub(lambda match: "\n" * match[0].count("\n"), _COMMENT.sub("", text))
    text = _JOINT.sub(" ", _PARTIAL_RULE.sub("", text))
    walker, position = latexwalker.LatexWalker(text, _SYNTAX), 0

    def line(position: int) -> str:
        return f"line {text.count(chr(10), 0, position) + 1}"

    while match := _REGION.search(text, position):
        position = match.end()
        if match[2]:
            yield Grid(line(match.start()), skipped=f"it includes '{match[2]}'. Audit that file itself")
            continue
        region, start, length = walker.get_latex_environment(match.start())
        position = max(position, start + length)
        nodes = list(_descendants(region))
        captions = [_last_argument(node, _WRITER) for node in nodes if _is_macro(node, "caption")]
        tabulars = [node for node in nodes if _is_tabular(node)]
        inner = {id(node) for tabular in tabulars for node in _descendants(tabular) if node is not tabular}
        tabulars = [tabular for tabular in tabulars if id(tabular) not in inner]
        if not tabulars:
            yield Grid(line(start), caption=" ".join(captions), skipped="it holds no tabular")
        notes = text[tabulars[-1].pos + tabulars[-1].len : position] if tabulars else ""
        for tabular in tabulars:
            caption = captions[0] if len(captions) == 1 else ""
            yield Grid(line(tabular.pos), spread(_rows(tabular)), caption, [*captions, notes])


def _is_macro(node: LatexNode, *names: str) -> bool:
    return isinstance(node, LatexMacroNode) and node.macroname in names


def _is_tabular(node: LatexNode) -> bool:
    return isinstance(node, LatexEnvironmentNode) and node.environmentname in _TABULARS


def _descendants(node: LatexNode) -> Iterator[LatexNode]:
    yield node
    arguments = getattr(getattr(node, "nodeargd", None), "argnlist", None) or []
    for child in (*arguments, *(getattr(node, "nodelist", None) or [])):
        if child is not None:
            yield from _descendants(child)


def _rows(tabular: LatexEnvironmentNode) -> list[list[Span]]:
    rows: list[list[list[LatexNode]]] = [[[]]]
    for node in tabular.nodelist:
        if _is_macro(node, *_ROW_ENDS):
            rows.append([[]])
        elif isinstance(node, LatexSpecialsNode) and node.specials_chars == "&":
            rows[-1].append([])
        else:
            rows[-1][-1].append(node)
    return [[_span(cell) for cell in row] for row in rows]


def _span(nodes: list[LatexNode]) -> Span:
    merged = [node.nodeargd.argnlist[0] for node in nodes if _is_macro(node, "multicolumn") and node.nodeargd]
    width = _WRITER.nodelist_to_text(merged[:1]).strip()
    return Span(_WRITER.nodelist_to_text(nodes).replace("_±", "±"), int(width) if width.isdecimal() else 1)
