"""Fitting vectors to one site's cameras, with labels or without."""
