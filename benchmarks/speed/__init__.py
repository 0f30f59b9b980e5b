"""Throughput, latency and scale. docs/speed.md explains each figure."""
