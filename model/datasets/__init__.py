"""Labelled crops on disk, in the layouts that people already have. No torch."""
