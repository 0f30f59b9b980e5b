"""Measurements on real data. docs/accuracy.md and docs/speed.md hold their figures."""
