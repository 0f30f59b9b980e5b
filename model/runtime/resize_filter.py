"""The resize filters' names, which the command line reads without loading NumPy or Pillow."""

from typing import Literal

ResizeFilter = Literal["bilinear", "bicubic", "opencv-linear", "opencv-cubic"]
