"""A view as HTML, with the chart library that its installed package ships."""

import functools

from streamsvm.console.views import View
from streamsvm.web import pages

_MODULES = ["console", "overview", "asset", "timeline", "traces", "follow", "dom"]


@functools.cache
def library() -> str:
    """Return the script that draws charts."""
    from plotly.offline import get_plotlyjs

    return str(get_plotlyjs())


def html(kind: str, view: View | None, library_url: str | None = None) -> bytes:
    """Return the page of a view; without one, a live page, which asks for its own.

    A page with charts holds the library, unless it is given that script's address.
    """
    held = library() if view and "plots" in view and not library_url else None
    page = pages.render(
        "console.html",
        _MODULES,
        view,
        live=view is None,
        script=held,
        script_url=library_url,
        kind=kind,
    )
    return page.encode(errors="replace")
