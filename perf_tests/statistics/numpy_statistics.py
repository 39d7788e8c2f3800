"""Times the statistics of statistics_benchmark with NumPy: 256^3 doubles inside two ghost layers."""

import timeit

import numpy as np


def main() -> None:
    field = np.random.default_rng(1).uniform(-1, 1, (260, 260, 260))[2:-2, 2:-2, 2:-2]

    def statistics() -> list[float]:
        size = np.abs(field)
        return [field.mean(), field.var(), field.min(), field.max(), size.min(), size.max()]

    seconds = min(timeit.repeat(statistics, number=1, repeat=7))
    print(f"NumPy {np.__version__}: {1e6 * seconds:.0f} us, {field.nbytes / seconds / 1e9:.2f} GB/s")


if __name__ == "__main__":
    main()
