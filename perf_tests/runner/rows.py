"""Reads the TOML tables that describe the benchmarks."""

import tomllib
from pathlib import Path
from typing import Any


def read_rows(path: Path, side: str) -> list[dict[str, Any]]:
    """The rows for "gpu" or "host": one for each of an entry's `cases`, whose `case` fills every {} of its texts."""
    rows = []
    for entry in tomllib.loads(path.read_text()).get(path.stem, []):
        for overrides in entry.pop("cases", [{}]):
            row = entry | (overrides if isinstance(overrides, dict) else {"case": overrides})
            case = str(row.pop("case", ""))
            if row.pop("on", side) == side:
                rows.append(
                    {key: text.replace("{}", case) if isinstance(text, str) else text for key, text in row.items()}
                )
    return rows
