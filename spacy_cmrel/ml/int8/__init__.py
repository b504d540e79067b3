"""Running a trained network in ONNX Runtime, with int8 weights."""

import os

# Its official builds report to Microsoft unless this is set before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
