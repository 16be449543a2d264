"""Users' text made inert in the formats that we write."""

import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# An underscore inside a word never starts emphasis, so `model1_ch` stays readable.
_MARKDOWN = re.compile(r"[\\`*\[\]|~#$!]|(?<![^\W_])_|_(?![^\W_])")
_HTML = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {character: "{" + character + "}" for character in "[]*"}  # arguments of a preceding \\
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def terminal_text(text: str) -> str:
    """One line without control characters."""
    return _CONTROL.sub(" ", text)


def markdown_text(text: str) -> str:
    """Safe in a sentence or a table's cell."""
    return _MARKDOWN.sub(r"\\\g<0>", terminal_text(text)).translate(_HTML)


def latex_text(text: str) -> str:
    return terminal_text(text).translate(_LATEX)
