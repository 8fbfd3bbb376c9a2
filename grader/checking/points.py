"""What each check is worth, and what a part earns."""

import itertools

from grader.checking import house_rules
from grader.kit.part import Check
from grader.results import POINTS, CheckResult

# Of 10, for the checks that name no points. The house rules have the rest.
BASIC_POINTS, OTHER_POINTS = 5.5, 3.5
WITHOUT_BASICS = 0.25  # the most that a part earns while none of its basic checks passes


def worth(parts: list[list[Check]]) -> list[dict[Check, float]]:
    """The parts share the points equally. The figures are rounded so that they add up."""
    exact = [share * POINTS / len(parts) for checks in parts for share in shares(checks)]
    totals = [round(total, 2) for total in itertools.accumulate(exact, initial=0.0)]
    points = (round(after - before, 2) for before, after in itertools.pairwise(totals))
    return [{check: next(points) for check in checks} for checks in parts]


def shares(checks: list[Check]) -> list[float]:
    own = [check for check in checks if check.body]

    def weight(check: Check) -> float:
        peers = sum(other.basic == check.basic for other in own)
        usual = (BASIC_POINTS if check.basic else OTHER_POINTS) / peers
        return usual if check.points is None else check.points

    scale = (BASIC_POINTS + OTHER_POINTS) / sum(map(weight, own))
    weights = [weight(check) * scale if check.body else check.points or 0 for check in checks]
    return [each / sum(weights) for each in weights]


def award(results: dict[Check, CheckResult]) -> bool:
    """Gives a part's passed checks their points. Returns whether some had to be held back."""
    passed = [result for result in results.values() if result.status == "passed"]
    earned, most = sum(r.max_points for r in passed), sum(r.max_points for r in results.values())
    if not any(check.basic and result.status == "passed" for check, result in results.items()):
        most *= WITHOUT_BASICS
    if (ban := results.get(house_rules.BUILT_INS)) and ban.status == "failed":
        most = 0
    for result in passed:
        result.points = result.max_points
        if earned > most:
            result.points = int(100 * result.max_points * most / earned) / 100
    return earned > most + 1e-9 > 1e-9
