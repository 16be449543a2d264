"""The tables of an HTML page."""

from collections.abc import Iterator

from lxml import etree, html

from histobench.auditing.reading.formats.grids import CAPTION, Grid, Span, spread

_BLOCKS = (
    "self::p or self::h1 or self::h2 or self::h3 or self::h4 or self::h5 or self::h6 or self::figcaption"
)
_BREAKS = ("br", "p", "div", "li", "small")


def html_tables(text: str, first_line: int = 1) -> Iterator[Grid]:
    page = etree.fromstring(text.encode(), html.HTMLParser(encoding="utf-8"))
    if page is None:
        return
    for element in page.xpath("//script | //style | //annotation | //del | //s"):
        element.drop_tree()
    for element in page.xpath("//msup/*[2] | //msub/*[2]"):  # MathML
        element.tag = element.getparent().tag.removeprefix("m")
    for element in page.iter("sup", "sub", *_BREAKS):
        _set_apart(element)
    for table in page.xpath("//table[not(.//table)]"):
        rows = [[_span(cell) for cell in row.xpath("th | td")] for row in table.iter("tr")]
        before = _text(
            table.xpath(f"preceding::*[{_BLOCKS} or self::table][1][not(self::table)][not(ancestor::table)]")
        )
        after = _text(table.xpath(f"following::*[{_BLOCKS} or self::table][1][not(self::table)]"))
        own = _text(table.xpath("caption") or table.xpath("ancestor::figure[1]//figcaption"))
        caption = own or (
            after if CAPTION.match(after) and not CAPTION.match(before) and len(rows) > 1 else before
        )
        where = f"line {table.sourceline + first_line - 1}"
        yield Grid(where, spread(rows), caption, [before, after])


def _set_apart(element: html.HtmlElement) -> None:
    """So that a footnote's mark, or a second line, never becomes more digits of a number."""
    text = element.text_content().strip()
    if element.tag == "sup" and not text.startswith("±"):
        element.clear(keep_tail=True)
        element.text = " "
    elif element.tag != "sub" or text != "1":  # F1
        element.text, element.tail = f" {element.text or ''}", f" {element.tail or ''}"
    else:
        element.text = "₁"


def _text(elements: list[html.HtmlElement]) -> str:
    return " ".join(word for element in elements[:1] for word in element.text_content().split())


def _span(cell: html.HtmlElement) -> Span:
    spans = (cell.get(name, "").strip() for name in ("colspan", "rowspan"))
    return Span(_text([cell]), *(max(int(span), 1) if span.isdecimal() else 1 for span in spans))
