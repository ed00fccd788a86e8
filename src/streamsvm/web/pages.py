"""One self-contained HTML page from a template, styles, scripts and data."""

import base64
import functools
import hashlib
import json
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import jinja2

_FOLDERS = [files("streamsvm") / name / "assets" for name in ("web", "console", "lab")]


def render(
    template: str,
    modules: Sequence[str],
    data: Any,
    *,
    live: bool = False,
    script: str | None = None,
    script_url: str | None = None,
    **context: Any,
) -> str:
    """Return a page that loads nothing but `script_url`, and only if `live` talks to its server.

    The modules go in as an import map of data URLs, so they need no bundler; the first is run,
    after any `script`.
    """
    main, import_map = _imports(tuple(modules))
    sources = [_source(text) for text in (import_map, script) if text]
    sources += ["'self'", "file:"] * bool(script_url)
    policy = (
        f"default-src 'none'; script-src data: {' '.join(sources)}; style-src 'unsafe-inline'; "
        "img-src data: blob:; font-src data:; base-uri 'none'; form-action 'none'"
    )
    scripts = {"import_map": import_map, "main": main, "script": script, "script_url": script_url}
    page = _templates().get_template(template)
    return page.render(
        policy=policy + "; connect-src 'self'" * live, data=data, **scripts, **context
    )


@functools.cache
def _imports(modules: tuple[str, ...]) -> tuple[str, str]:
    imports = {name: data_url(f"{name}.js", "text/javascript") for name in modules}
    return imports[modules[0]], json.dumps({"imports": imports})


@functools.cache
def _source(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


@functools.cache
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
