"""The one place that imports onnxruntime, so that its telemetry is off before it starts."""

import os
import re

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

# For a program that imported onnxruntime before us, and for Windows.
onnxruntime.disable_telemetry_events()

VERSION = tuple(map(int, re.findall(r"\d+", onnxruntime.__version__)[:3]))

__all__ = ["VERSION", "onnxruntime"]
