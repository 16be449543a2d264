"""Users' text stays text."""

import html
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from histobench.tables.markup import latex_text, markdown_text, terminal_text
from tests.helpers import run


@given(st.text("ab_*`[]()<>&|\\!#~%=", min_size=1, max_size=12))
def test_a_markdown_parser_gives_the_text_back(text):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    page = parser.render(f"| h |\n|---|\n| {markdown_text(text)} |")
    assert f"<td>{html.escape(text)}</td>" in page


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles(tmp_path):
    rows = r" \\ ".join(map(latex_text, ["<b>&_%", r"[x]\undefined{", "$#^~|}", "*"]))
    table = rf"\begin{{tabular}}{{l}}{rows}\end{{tabular}}"
    (tmp_path / "t.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{table}\end{{document}}")
    result = run("pdflatex", "-halt-on-error", "-interaction=batchmode", "t.tex", cwd=tmp_path)
    assert result.returncode == 0


def test_control_characters_are_blanked():
    assert terminal_text("a\x1b[2J\nb\u202e") == "a [2J b "
