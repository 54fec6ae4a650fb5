from typing import NamedTuple


class Figure(NamedTuple):
    what: str
    measured: str
    goal: str = ""
    is_met: bool = True

    def __str__(self) -> str:
        verdict = f"  [goal: {self.goal}: {'met' if self.is_met else 'MISSED'}]" if self.goal else ""
        return f"  {self.what}: {self.measured}{verdict}"


def at_most(limit: float, what: str, value: float, base: float, unit: str = "s") -> Figure:
    return Figure(what, _beside(value, base, unit), f"at most {limit:g} times", value <= limit * base)


def at_least(limit: float, what: str, value: float, base: float, unit: str = "s") -> Figure:
    return Figure(what, _beside(value, base, unit), f"at least {limit:g} times", value >= limit * base)


def _beside(value: float, base: float, unit: str) -> str:
    return f"{_number(value)} {unit} beside {_number(base)} {unit}, {_number(value / base)} times"


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
