"""A count that is right but too slow is told so. These wait for a limit, so the bank omits them."""

import pytest

from grader.authoring.verify import named_mistake
from grader.limits import Limits
from grader.options import Options
from tools.bank import solutions

BRUTE_FORCE = {
    "every factor": (
        "divisors",
        "def prime_factors(n):\n"
        "    found, p = {}, 2\n"
        "    while n > 1:\n"
        "        while n % p == 0:\n"
        "            found[p], n = found.get(p, 0) + 1, n // p\n"
        "        p += 1\n"
        "    return found",
        "try too many numbers",
    ),
    "every divisor": (
        "divisors",
        "def count_divisors(n): return sum(n % d == 0 for d in range(1, n + 1))",
        "follows from the exponents",
    ),
    "every choice": (
        "arrangements",
        "def choose(n, k): return len(list(itertools.combinations(range(n), k)))",
        "Find a formula",
    ),
    "every code": (
        "labelled_trees",
        "def count_trees(n): return len([*itertools.product(range(n), repeat=max(n - 2, 0))])",
        "too many trees",
    ),
}
LIMITS = {"time": Limits(call_seconds=0.4), "memory": Limits(memory_mb=100)}


@pytest.fixture
def told(judge, verdict, monkeypatch):
    """The mistake that is named when `code` replaces a function of the solution."""

    def grade(name, code, limit="time"):
        monkeypatch.setattr(judge, "options", Options(limits=LIMITS[limit]))
        answer = f"{solutions()[name].decode()}\nimport itertools\n{code}\n"
        return named_mistake(verdict(name, answer))

    return grade


@pytest.mark.parametrize("name, code, advice", BRUTE_FORCE.values(), ids=BRUTE_FORCE)
def test_running_out_of_time_is_explained(told, name, code, advice):
    assert advice in told(name, code)


def test_running_out_of_memory_is_explained_alike(told):
    name, code, advice = BRUTE_FORCE["every choice"]
    assert advice in told(name, code, "memory")


def test_an_endless_loop_on_a_small_input_is_not_called_brute_force(told):
    assert "never ends" in told("divisors", "def prime_factors(n):\n    while True: pass")
