"""Benchmarks. Each figure is a ratio to a baseline that ran in the same run; docs/performance.md has the method."""
