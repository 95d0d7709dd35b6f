"""Benchmarks of the real product on loopback. `scripts/bench` runs them; docs/benchmarks.md has the method."""
