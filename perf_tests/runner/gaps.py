"""Ranks the cases that nothing was tuned to by how far they fall behind their tuned neighbours."""

import re
from dataclasses import dataclass

from .results import TIME, Result


@dataclass
class Family:
    """A row of families.toml."""

    members: str
    tuned: str
    figure: str
    smallest: str | None = None


@dataclass
class Gap:
    name: str
    unit: str
    figure: float
    tuned: str
    tuned_figure: float
    share: float


def find_gaps(families: list[Family], results: list[Result], is_gpu: bool) -> list[Gap]:
    """The worst first. A case counts in the first family that has it."""
    ours = [result for result in results if result.ranks == 1 and not result.peer and not result.error]

    def matching(pattern: str, figure: str) -> list[Result]:
        return [result for result in ours if re.fullmatch(pattern, result.name) and figure in result.figures]

    gaps: dict[str, Gap] = {}
    for family in families:
        unit = family.figure
        tuned = max(matching(family.tuned, unit), key=lambda result: result.figures[unit], default=None)
        if tuned is None:
            continue
        smallest = matching(family.smallest, unit) if is_gpu and family.smallest else []
        fixed_time = min((result.figures[TIME] for result in smallest), default=0)
        for case in matching(family.members, unit):
            share = case.figures[unit] / tuned.figures[unit] + fixed_time / case.figures[TIME]
            gaps.setdefault(case.name, Gap(case.name, unit, case.figures[unit], tuned.name, tuned.figures[unit], share))
    return sorted((gap for gap in gaps.values() if gap.name != gap.tuned), key=lambda gap: gap.share)
