"""The one Jinja environment. Whatever a template prints is escaped, translations included."""

from functools import cache
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PrefixLoader, StrictUndefined
from markupsafe import Markup

from encina.runtime import language
from encina.runtime.notices import printable
from encina.views.summaries.steps import rounding_note
from encina.views.svg.charts import chart_svg

_PACKAGE = Path(__file__).parents[2]
_LOADER = ChoiceLoader(
    [
        FileSystemLoader(_PACKAGE / "views" / "html" / "templates"),
        PrefixLoader(
            {name: FileSystemLoader(_PACKAGE / name / "templates") for name in ("lesson", "app")}
        ),
    ]
)
_WORDS = ("_", "ngettext", "whole", "fixed", "exact", "rounded", "percent", "listing")


def _inline(name: str) -> Markup:
    """One of our own style sheets or scripts, so that a page is a single file."""
    return Markup(_LOADER.get_source(_environment(), name)[0])


def _visible(value: object) -> object:
    """Control characters in users' text would vanish from a page, or reorder what follows."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=_LOADER,
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update({name: getattr(language, name) for name in _WORDS})
    environment.globals.update(
        inline=_inline, language=language.current, chart_svg=chart_svg, rounding_note=rounding_note
    )
    return environment


def render(template_name: str, /, **values: object) -> str:
    """Fill in a template in the current language. Some are named "lesson/NAME" or "app/NAME"."""
    return _environment().get_template(template_name).render(values)
