"""Finds people in whole frames, with a YOLO detector that was exported to ONNX."""
