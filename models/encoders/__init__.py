"""Small BERT encoders, which the clause model and the retriever both run: their files, weights and CPU graph."""

import os

# ONNX Runtime's own builds report usage to their maker unless this is set before they are imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
