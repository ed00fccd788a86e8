"""The five steps of one ORLS-SVDD iteration, typeset. The page fills in each @name."""

import functools
import re

from latex2mathml.converter import convert
from markupsafe import Markup

_STEPS = (
    (
        "Initial weight",
        "The first iteration starts from −1, and each later one from the u that the last one gave.",
        (r"u^{(@k)} = @u",),
    ),
    (
        "Weight to regularisation",
        "A smaller weight lets the sphere ignore the point.",
        (r"C_n = C \cdot (-u)", r"= @base_C \cdot @weight", r"= @C"),
    ),
    (
        "Border",
        "The old H stays as it is. Only the corner depends on u.",
        (
            r"H = \left[\begin{matrix} H_{\text{old}} & \delta \\ "
            r"\delta^{\top} & h \end{matrix}\right]",
            r"h = k_{nn} + \frac{1}{2 C_n}",
            r"= @k_nn + \frac{1}{2 \cdot @C} = @h",
        ),
    ),
    (
        "Schur complement",
        "With a from the old inverse, s gives the whole new one.",
        (
            r"s = h - \delta^{\top} a, \quad a = H_{\text{old}}^{-1} \delta",
            r"= @h - @explained = @s",
            r"H^{-1} = \left[\begin{matrix} H_{\text{old}}^{-1} + a a^{\top}/s & -a/s \\ "
            r"-a^{\top}/s & 1/s \end{matrix}\right]",
        ),
    ),
    (
        "New α, and the next u",
        "k is the kernel's diagonal, and η makes the α sum to 1. With ν automatic, z < 0 counts "
        "as 0. No weight falls under 1e-6.",
        (
            r"\alpha = \tfrac{1}{2} H^{-1}(k + \eta e), \quad \alpha_n = @alpha_n",
            r"z = d^2 - R^2 = @z",
            r"u_{\text{next}} = -e^{-@nu\, z^2} = @u_next",
        ),
    ),
)
_TIGHT = '<mo lspace="0" rspace="0">'


@functools.cache
def steps() -> list[tuple[str, str, list[Markup]]]:
    """Return each step's title, remark, and lines of MathML."""
    return [(title, remark, [_typeset(line) for line in lines]) for title, remark, lines in _STEPS]


def _typeset(latex: str) -> Markup:
    mathml = convert(re.sub(r"@(\w+)", r"\\text{@\1}", latex), display="block")
    # A minus after "(" or "=" is a sign, and a slash takes no space; MathML would space both.
    mathml = re.sub(r"(&#x000(?:28|3D);</mo>)<mo>(?=&#x02212;)", rf"\1{_TIGHT}", mathml)
    mathml = mathml.replace("<mo>&#x0002F;", f"{_TIGHT}&#x0002F;")
    return Markup(re.sub(r"<mtext>@(\w+)</mtext>", r'<mn data-value="\1"></mn>', mathml))
