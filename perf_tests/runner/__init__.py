"""The parts of run_benchmarks.py."""
