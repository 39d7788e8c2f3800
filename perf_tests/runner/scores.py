"""Holds results against the rows of targets.toml."""

from dataclasses import dataclass

from .results import CEILINGS, TIME, Result


@dataclass
class Target:
    title: str
    program: str
    benchmark: str
    ranks: int = 1
    figure: str = TIME
    peer: str = ""
    peer_figure: str | float | None = None
    goal: float | None = None
    goal_ratio: float | None = None
    goal_share: float | None = None
    ceiling: str | None = None
    ceiling_per_unit: float = 1


@dataclass
class Score:
    title: str
    unit: str
    keel: float | None = None
    peer: str = ""
    peer_figure: float | None = None
    ratio: float | None = None
    goal: float | None = None
    verdict: str = "not run"
    share_of_ceiling: float | None = None
    peak_mb: float | None = None


def best_peer(target: Target, ours: Result, results: list[Result], is_reference_card: bool) -> tuple[str, float | None]:
    """A peer that ran comes before a recorded one."""
    if isinstance(target.peer_figure, str):
        return target.peer, ours.figures.get(target.peer_figure)
    ran = [result for result in results if result.peer and result.name == ours.name and result.ranks == ours.ranks]
    if timed := [result for result in ran if target.figure in result.figures]:
        fastest = min(timed, key=lambda result: result.figures[TIME])
        return str(fastest.peer), fastest.figures[target.figure]
    if is_reference_card and target.peer_figure:
        return f"{target.peer} (recorded)", target.peer_figure
    return "", None


def score(target: Target, results: list[Result], is_reference_card: bool) -> Score:
    """Recorded peers and absolute goals count only on the card that they are for."""
    by_name = {(result.program, result.ranks, result.name): result for result in results}
    row = Score(target.title, target.figure)
    result = by_name.get((target.program, target.ranks, target.benchmark))
    if result is None or target.figure not in result.figures:
        row.verdict = "FAILED" if result else "not run"
        return row
    keel = row.keel = result.figures[target.figure]
    row.peak_mb = result.figures.get("peak_MB")

    def times_better(than: float) -> float:
        return than / keel if target.figure == TIME else keel / than

    row.peer, row.peer_figure = best_peer(target, result, results, is_reference_card)
    if row.peer_figure:
        row.ratio = times_better(row.peer_figure)
    if target.goal_ratio and row.peer_figure:
        row.goal = row.peer_figure * target.goal_ratio ** (-1 if target.figure == TIME else 1)
    elif is_reference_card:
        row.goal = target.goal

    if ceiling := by_name.get((CEILINGS, 1, f"ceiling/{target.ceiling}")):
        limit = ceiling.figures.get("GB/s") or ceiling.figures.get("GFLOP/s") or ceiling.figures[TIME]
        row.share_of_ceiling = times_better(limit / target.ceiling_per_unit)
        if target.goal_share:
            row.goal = target.goal_share * limit / target.ceiling_per_unit
    row.verdict = "-" if row.goal is None else "met" if times_better(row.goal) >= 1 else "MISSED"
    return row
