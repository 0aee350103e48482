"""Covey and Apache ZooKeeper side by side. docs/benchmarks.md gives the method."""
