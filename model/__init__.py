"""The network and what makes it. Knows nothing of galleries or HTTP."""

import os

# ONNX Runtime reports to its makers unless this is set before it loads, so it is set here, ahead
# of every module that imports it. Nothing is to leave the machine.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
