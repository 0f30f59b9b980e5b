"""Measuring and calibrating a model on labelled crops."""
