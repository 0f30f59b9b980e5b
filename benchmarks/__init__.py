"""Measurements on real data. docs/performance.md holds their figures."""
