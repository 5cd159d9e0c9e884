"""Ranking a plan's provisions for a code. Serving never imports the `training` and `evaluation` sub-packages."""

import os

# ONNX Runtime's own builds report usage to their maker unless this is set before they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
