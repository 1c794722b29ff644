"""Patchseek beside its alternatives. Run each with `python -m benchmarks.NAME`."""
