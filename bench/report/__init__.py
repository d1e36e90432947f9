"""Runs the benchmarks, stores their results, and writes docs/benchmarks.md from them."""
