"""From a checkpoint, or another project's ONNX file, to a model file."""
