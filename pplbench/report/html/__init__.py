"""Self-contained pages. Templates escape all that they are given, and scripts write only text."""

from __future__ import annotations

from functools import cache
from typing import Any

import jinja2
import vl_convert
from markupsafe import Markup

from pplbench.core.metric_table import COMPARED, METRICS
from pplbench.core.version import VERSION
from pplbench.report import diagnosis, style


@cache
def _vega() -> Markup:
    bundle = vl_convert.javascript_bundle(None)  # type: ignore[arg-type]
    return Markup(bundle.replace("</script", r"<\/script").replace("<!--", r"\x3c!--"))


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    shared = {"style": style, "diagnosis": diagnosis, "METRICS": METRICS, "COMPARED": COMPARED}
    return environment.get_template(template).render(**values, **shared, version=VERSION, vega=_vega())
