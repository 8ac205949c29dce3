"""Self-contained HTML pages: one file, no script, nothing fetched."""

import functools
from typing import Any

import jinja2

from cascade.reports.language import (
    current_language,
    decimal,
    number,
    percent,
    points,
    significant,
    translations,
)


def render_page(template: str, **context: Any) -> str:
    """Fill a template of `templates/`. Every value is escaped, so users' text stays text."""
    return page_environment().get_template(template).render(**context)


@functools.cache
def page_environment(*packages: str) -> jinja2.Environment:
    """Jinja for the `templates/` of these packages and of the reports, in the current language."""
    loaders = [jinja2.PackageLoader(package) for package in (*packages, "cascade.reports")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["ext.i18n.trimmed"] = True
    environment.install_gettext_callables(  # type: ignore[attr-defined]
        lambda *message: translations().gettext(*message),
        lambda *message: translations().ngettext(*message),
        pgettext=lambda *message: translations().pgettext(*message),
        newstyle=True,
    )
    environment.globals["current_language"] = current_language
    for format_ in (number, decimal, significant, percent, points):
        # Jinja would work out a plain filter on a constant once, in the first page's language.
        environment.filters[format_.__name__] = jinja2.pass_context(
            lambda _context, *values, format_=format_: format_(*values)
        )
    return environment
