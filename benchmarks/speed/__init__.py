"""Throughput, latency and scale. docs/performance.md explains each figure."""
