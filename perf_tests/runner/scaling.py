"""A model of weak scaling, from runs on one and four ranks and published figures of a network.

docs/performance/scaling.md explains it, and names the source of those figures.
"""

import math
from dataclasses import dataclass

from .results import Result

RANK_COUNTS = (8, 64, 512, 4096)
# Small messages from each of eight ranks to the other seven take this long.
ROUND_US, ROUND_RANKS = 12.0, 8
FURTHER_MESSAGE_US = 1.05
BYTES_PER_US = 24_000


@dataclass
class Pattern:
    """How a rank in the middle of a large run talks in a step."""

    exchanges: int
    neighbours: int
    # Its faces that meet other ranks, over those of the busiest of four ranks.
    more_surface: float
    # Whether the cells that need no message are worked on meanwhile.
    overlaps: bool


PATTERNS = {
    "shallow_water": Pattern(exchanges=2, neighbours=4, more_surface=1, overlaps=True),
    "helmholtz": Pattern(exchanges=2, neighbours=26, more_surface=3, overlaps=True),
    "dynamics": Pattern(exchanges=1, neighbours=26, more_surface=1.5, overlaps=False),
    "statistics": Pattern(exchanges=0, neighbours=0, more_surface=1, overlaps=False),
}


@dataclass
class Projection:
    name: str
    step_us: float
    # What neighbours add to a rank's own work: packing, waiting for its device, and further launches.
    local_us: float
    # The time of the exchanges that no work hides.
    exposed_us: float
    # For each of RANK_COUNTS.
    efficiencies: list[float]


def project(name: str, one: dict[str, float], four: dict[str, float]) -> Projection:
    pattern, step = PATTERNS[name.split("/")[1]], one["step_us"]
    local = pattern.more_surface * max(four["alone_us"] - one["alone_us"], 0)
    latency = ROUND_US + FURTHER_MESSAGE_US * max(pattern.neighbours - (ROUND_RANKS - 1), 0)
    network = pattern.exchanges * latency + pattern.more_surface * four["sent_bytes"] / BYTES_PER_US
    exposed = max(network - step, 0) if pattern.overlaps else network
    reductions = (four["reductions"] * ROUND_US * math.log(ranks, ROUND_RANKS) for ranks in RANK_COUNTS)
    return Projection(name, step, local, exposed, [step / (step + local + exposed + time) for time in reductions])


def project_weak_scaling(results: list[Result]) -> list[Projection]:
    runs = {(r.name, r.ranks): r.figures for r in results if r.name.startswith("weak/") and not r.error}
    return [project(name, runs[name, 1], runs[name, 4]) for name, ranks in runs if ranks == 1 and (name, 4) in runs]
