"""The one place that imports onnxruntime, so that its telemetry is off before it starts."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

# For a program that imported onnxruntime before us, and for Windows.
onnxruntime.disable_telemetry_events()

__all__ = ["onnxruntime"]
