"""One self-contained HTML page from a template, styles, scripts and data."""

import base64
import functools
import hashlib
import json
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

_FOLDERS = [files("streamsvm") / name / "assets" for name in ("web", "console", "lab")]


def render(
    template: str, modules: Sequence[str], data: Any, *, live: bool = False, **context: Any
) -> str:
    """Return a page that loads nothing, and that only if `live` may talk to its own server.

    The modules go in as an import map of data URLs, so they need no bundler; the first is run.
    """
    imports = {name: data_url(f"{name}.js", "text/javascript") for name in modules}
    import_map = json.dumps({"imports": imports})
    digest = base64.b64encode(hashlib.sha256(import_map.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src data: 'sha256-{digest}'; style-src 'unsafe-inline'; "
        "img-src data: blob:; font-src data:; base-uri 'none'; form-action 'none'"
        + "; connect-src 'self'"
        * live
    )
    main = imports[modules[0]]
    page = _templates().get_template(template)
    return page.render(
        policy=policy, import_map=Markup(import_map), main=main, data=data, **context
    )


def data_url(asset: str, media_type: str) -> str:
    """Return one of the package's assets as a URL that holds it."""
    path = next(folder / asset for folder in _FOLDERS if (folder / asset).is_file())
    return f"data:{media_type};base64,{base64.b64encode(path.read_bytes()).decode()}"


@functools.cache
def _templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(list(map(str, _FOLDERS)))
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.globals["data_url"] = data_url
    return templates
