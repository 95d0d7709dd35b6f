"""Brigade's benchmarks. docs/benchmarks.md has their figures and methods."""
