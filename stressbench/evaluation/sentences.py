"""Results as sentences that can go into a paper."""

import math
from collections.abc import Mapping

from stressbench.evaluation.records import ALPHA, Skill
from stressbench.evaluation.significance import IDENTICAL, Difference

LEAKY_CAVEAT = "on a leaky split, which gives no estimate for new people"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def confidence_interval(low: float, high: float) -> str:
    return f"95% CI {low:z.3f} to {high:z.3f}"


def with_interval(value: float, low: float, high: float) -> str:
    return f"{value:z.3f}" if math.isnan(low) else f"{value:z.3f} ({confidence_interval(low, high)})"


def skill_evidence(skill: Skill) -> str:
    if skill.parts:
        parts = (f"{own.correlation:z.3f} {part} people, {p_value(own.p)}" for part, own in skill.parts.items())
        return f"rank correlation {'; '.join(parts)}"
    if math.isnan(skill.area):
        return f"rank correlation {skill.correlation:z.3f}; {p_value(skill.p)}"
    return f"area under the ROC curve {skill.area:.3f}, where chance is 0.5; {p_value(skill.p)}"


def comparison_sentence(
    names: tuple[str, str],
    means: tuple[float, float],
    found: Difference,
    p_holm: float,
    metric: str,
    sign: int,
    leaky: bool,
    fallen: Mapping[str, float],
) -> str:
    """The better score comes first. `fallen` has the own scores of baselines that the largest class stands in for."""
    if sign * found.difference < 0:
        names, means = names[::-1], means[::-1]
        found = found._replace(difference=-found.difference, ci_low=-found.ci_high, ci_high=-found.ci_low)
    (a, b), scores = names, f"{means[0]:z.3f} against {means[1]:z.3f}"
    ending = f", {LEAKY_CAVEAT}" if leaky else ""
    if fallen:
        own = ", and ".join(f"{name}, which the split drove to {score:z.3f}" for name, score in fallen.items())
        ending += f"; always answering the largest class stands in for {own}"
    ending += "."
    if found.why_untested == IDENTICAL.why_untested:
        return f"{a} and {b} had identical {metric} ({means[0]:z.3f}), so there is no difference to test{ending}"
    if math.isnan(found.p):
        shown = "" if math.isnan(found.difference) else f" ({scores})"
        return f"The difference in {metric} between {a} and {b}{shown} was not tested: {found.why_untested}{ending}"
    evidence = (
        f"{scores}; difference {found.difference:z.3f}, {confidence_interval(found.ci_low, found.ci_high)}; "
        f"{found.test.name}, Holm-adjusted {p_value(p_holm)}"
    )
    if p_holm < ALPHA:
        return f"{a} had {'higher' if sign > 0 else 'lower'} {metric} than {b} ({evidence}){ending}"
    return f"{a} and {b} did not differ significantly in {metric} ({evidence}){ending}"
