"""framelab's benchmarks. docs/benchmarks.md explains them and holds the figures."""
