"""Vectors in, ranked keys out. Knows nothing of images or HTTP."""
