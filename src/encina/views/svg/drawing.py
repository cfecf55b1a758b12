"""Plain SVG, as text. It has no ids and no style sheets, so any number can share a page."""

from html import escape

from encina.runtime.notices import printable
from encina.views.svg.lettering import Paragraph, Style, width

INK = "#1f2a30"
SOFT = "#55626a"
LINE = "#c3ccd1"
PAPER = "#fff"
ACCENT = "#1f5f8b"


def _value(value: str | float) -> str:
    if isinstance(value, str):
        return escape(printable(value))
    return f"{value:.1f}".removesuffix(".0")


def tag(name: str, *content: str, **attributes: str | float | None) -> str:
    """An element around other elements. `stroke_width=2` is written `stroke-width="2"`."""
    written = "".join(
        f' {key.replace("_", "-")}="{_value(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return f"<{name}{written}>{''.join(content)}</{name}>" if content else f"<{name}{written}/>"


def title(words: str) -> str:
    """What a pointer or a screen reader is told about the element that holds this."""
    return tag("title", escape(printable(words), quote=False))


def text(words: str, x: float, y: float, style: Style, fill: str = INK, align: float = 0.5) -> str:
    """One line, centred on `y`. `align` is how much of it lies left of `x`."""
    length = width(words, style)
    return tag(
        "text",
        escape(printable(words), quote=False),
        x=x - align * length,
        y=y + 0.35 * style.size,
        font_size=style.size,
        font_weight="bold" if style.bold else None,
        fill=fill,
        # Whatever font the viewer has, the line takes exactly the room that it was given.
        textLength=length or None,
        lengthAdjust="spacingAndGlyphs",
    )


def paragraph(words: Paragraph, x: float, top: float, fill: str = INK, align: float = 0.5) -> str:
    return "".join(
        text(line, x, top + (number + 0.5) * words.style.leading, words.style, fill, align)
        for number, line in enumerate(words.lines)
    )


def moved(x: float, y: float, *content: str, **attributes: str | float | None) -> str:
    return tag("g", *content, transform=f"translate({_value(x)} {_value(y)})", **attributes)


def document(size: tuple[float, float], name: str, *content: str, role: str = "img") -> str:
    """A whole picture, on its own white ground so that it reads on dark pages too."""
    across, down = (round(length) for length in size)
    return tag(
        "svg",
        tag("rect", width=across, height=down, fill=PAPER),
        *content,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {across} {down}",
        width=across,
        height=down,
        font_family="Helvetica, Arial, 'Liberation Sans', sans-serif",
        style="max-width:100%;height:auto",
        role=role,
        aria_label=name,
        **{"xml:space": "preserve"},
    )
