"""Times the array libraries that are installed on Keel's cases, and reports as a Google Benchmark program does."""

import argparse
import json
import os
import re
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

Array = Any
GRID_AXES = (1, 2, 3)


@dataclass
class Work:
    call: Callable[[], Array]
    is_right: Callable[[Array], bool]
    # Waits for what `call` returned.
    wait: Callable[[Array], object] = lambda result: None
    size: float = 0


def moments(library: Any, field: Array) -> Array:  # noqa: ANN401
    inner = field[:, 2:-2, 2:-2, 2:-2]
    sizes = abs(inner)
    extremes = [find(values, GRID_AXES) for values in (inner, sizes) for find in (library.amin, library.amax)]
    return library.stack([library.mean(inner, GRID_AXES), library.var(inner, GRID_AXES), *extremes])


def field_statistics(library: str, precision: str, fields: int, side: int) -> Work:
    """Of values that are uniform in [-1, 1), with the result on the host."""
    shape, dtype = (fields, *[side + 4] * 3), {"double": "float64", "float": "float32"}[precision]
    if library == "NumPy":
        field = np.random.default_rng(1).uniform(-1, 1, shape).astype(dtype)
        call = partial(moments, np, field)
    elif library == "PyTorch":
        import torch

        field = torch.empty(shape, dtype=getattr(torch, dtype), device="cuda").uniform_(-1, 1)
        call = partial(lambda: moments(torch, field).cpu())
    else:
        import jax

        jax.config.update("jax_enable_x64", True)
        field = jax.random.uniform(jax.random.key(1), shape, dtype, -1, 1)
        compiled = jax.jit(partial(moments, jax.numpy))
        call = partial(lambda: np.asarray(compiled(field)))
    size = fields * side**3 * np.dtype(dtype).itemsize
    return Work(call, lambda found: np.allclose(found[:, 0], [0, 1 / 3, -1, 1, 0, 1], atol=0.02), size=size)


def stress_tensor(atoms: int) -> Work:
    """In float, with the atoms along the fastest axis, and the result left on the device."""
    import jax

    shapes = [(3, 3, atoms), (atoms,), (3, atoms)]
    inputs = [jax.random.uniform(jax.random.key(k), shape, "float32") for k, shape in enumerate(shapes)]
    total = jax.jit(lambda virial, mass, v: (virial - mass * v[:, None] * v[None]).sum(-1))
    return Work(
        lambda: total(*inputs), lambda s: abs(s[0, 1] / atoms - 3 / 8) < 0.03, jax.block_until_ready, 52 * atoms
    )


def periodic_halo(side: int) -> Work:
    import cupy

    fields = cupy.zeros((3, side + 4, side + 4), "float32")
    fields[:, 2:-2, 2:-2] = 1

    def exchange() -> Array:
        for turned in (fields, fields.swapaxes(1, 2)):
            turned[:, :2], turned[:, -2:] = turned[:, -4:-2], turned[:, 2:4]
        return fields

    return Work(exchange, lambda found: bool(found.min() == 1), lambda _: cupy.cuda.runtime.deviceSynchronize())


def cases(side: str) -> Iterator[tuple[str, str, Callable[[], Work]]]:
    """The library, the name of Keel's case, and how to set it up."""
    on_gpu = [("double", 3, 512), ("float", 3, 512), ("double", 3, 128), ("double", 3, 32)]
    for library in ["JAX", "PyTorch"] if side == "gpu" else ["NumPy"]:
        for precision, fields, n in on_gpu if side == "gpu" else [("double", 1, 256)]:
            name = f"statistics<{precision}, Right>/{fields}/{n}/{n}/{n}/2"
            yield library, name, partial(field_statistics, library, precision, fields, n)
    if side == "gpu":
        for atoms in (1 << 12, 1 << 24):
            name = f"stress_reduction<float***, Kokkos::LayoutLeft>/atoms:{atoms}/waits:0"
            yield "JAX", name, partial(stress_tensor, atoms)
        for n in (256, 1024, 4096):
            yield "CuPy", f"halo/2d/float/{n}", partial(periodic_halo, n)


def median_seconds(work: Work) -> float:
    def batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls - 1):
            work.call()
        work.wait(work.call())
        return (time.perf_counter() - start) / calls

    calls = max(1, int(0.01 / batch(1)))
    return statistics.median(batch(calls) for _ in range(5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", choices=["gpu", "host"])
    parser.add_argument("--benchmark_filter", default=".")
    parser.add_argument("--benchmark_out", type=Path, required=True)
    options = parser.parse_args()
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    runs = []
    for library, name, set_up in cases(options.side):
        module = "torch" if library == "PyTorch" else library.lower()
        if not re.search(options.benchmark_filter, f"{name}/iterations") or not find_spec(module):
            continue
        work = set_up()
        run: dict[str, Any] = {"name": name, "label": library, "time_unit": "s"}
        if work.is_right(work.call()):
            run["real_time"] = median_seconds(work)
            run |= {"GB/s": 1e-9 * work.size / run["real_time"]} if work.size else {}
        else:
            run |= {"error_occurred": True, "error_message": "wrong result"}
        runs.append(run)
    options.benchmark_out.write_text(json.dumps({"benchmarks": runs}))


if __name__ == "__main__":
    main()
