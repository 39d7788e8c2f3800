"""Users' text files, made up for the timing of commands."""

import math
import random
from collections.abc import Callable
from itertools import product
from pathlib import Path


def write_terrain(path: Path, side: int) -> None:
    """A valley that falls to the east, with cells of 10 m."""
    ripples = [f"{400 * (1 - i / side) + 20 * math.sin(40 * i / side):.1f}" for i in range(side)]
    rows = {}
    with path.open("w") as file:
        file.write(f"ncols {side}\nnrows {side}\nxllcorner 0\nyllcorner 0\ncellsize 10\n")
        for j in range(side):
            flank = 10 * round(50 * abs(2 * j / side - 1))
            if flank not in rows:
                rows[flank] = " ".join(f"{float(height) + flank:.1f}" for height in ripples) + "\n"
            file.write(rows[flank])


def write_atoms(path: Path, side: int) -> None:
    """A LAMMPS data file of a shaken cubic lattice, in which every fifth atom is of a second type."""
    shake = random.Random(1).random
    with path.open("w") as file:
        file.write(f"lattice\n\n{side**3} atoms\n2 atom types\n")
        file.writelines(f"0 {1.1 * side} {axis}lo {axis}hi\n" for axis in "xyz")
        file.write("\nMasses\n\n1 1\n2 1\n\nAtoms # atomic\n\n")
        for k, (x, y, z) in enumerate(product(range(side), repeat=3), start=1):
            file.write(
                f"{k} {1 + (k % 5 == 0)} {1.1 * x + 0.1 * shake()} {1.1 * y + 0.1 * shake():.6f} {1.1 * z:.2f}\n"
            )


WRITERS: dict[str, Callable[[Path, int], None]] = {"valley.asc": write_terrain, "atoms.data": write_atoms}
