"""Measures `ingest-video` and `watch`: accuracy against true tracks, speed, and latency."""
