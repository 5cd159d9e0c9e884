"""BERT on the CPU: ONNX Runtime with 8-bit weights, and no torch.

Each sequence runs alone on one thread. So nothing is padded, and neither the other sequences nor the number of threads
can change its activation scales or the order of its sums.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from covertrace.models.encoders.encoder import Encoder
from covertrace.models.encoders.weights import Floats, merged_weights

Ids = NDArray[np.int32]
ORT = "com.microsoft"
WEIGHT_RANGE = 63  # With more than 7 bits, the 16-bit sums of processors without VNNI can saturate.


class CpuBert:
    """Gives a cross-encoder's logit or, for an encoder with no classifier, a vector for each token."""

    def __init__(self, encoder: Encoder, threads: int | None = None) -> None:
        weights = {name.removeprefix("bert."): array for name, array in merged_weights(encoder).items()}
        self._words, self._places, self._sides = (
            weights[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # The optimiser would fuse Add and LayerNormalization into a kernel that is several times slower than the two.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_pattern = False
        graph = _Graph(weights, encoder.config).build()
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self.threads = ThreadPoolExecutor(threads or min(16, os.cpu_count() or 1))

    def __call__(self, first: Ids, second: Ids) -> Floats:
        """The output for one sequence, given as its two segments."""
        embedded = np.concatenate([self._words[first] + self._sides[0], self._words[second] + self._sides[1]])
        embedded += self._places[: len(embedded)]
        output: Floats = self._session.run(None, {"embedded": embedded[None]})[0][0]
        return output


class _Graph:
    """BERT from summed embeddings to its output. Methods return their output's name."""

    def __init__(self, weights: dict[str, Floats], config: dict[str, Any]) -> None:
        self.weights, self.config = weights, config
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def build(self) -> bytes:
        hidden = self.normalise("embeddings", "embedded")
        layers = self.config["num_hidden_layers"]
        classifies = "classifier.weight" in self.weights
        for number in range(layers):
            hidden = self.layer(f"encoder.layer.{number}", hidden, last=classifies and number == layers - 1)
        if classifies:
            hidden = self.exact("classifier", self.node("Tanh", self.exact("pooler.dense", hidden)))
        graph = helper.make_graph(
            self.nodes,
            "bert",
            [helper.make_tensor_value_info("embedded", TensorProto.FLOAT, [1, "tokens", self.config["hidden_size"]])],
            [helper.make_tensor_value_info(hidden, TensorProto.FLOAT, [1, "rows", "columns"])],
            self.constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(ORT, 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString())

    def layer(self, name: str, hidden: str, last: bool) -> str:
        """Only the first token of the last layer reaches the logit, so only that one is worked out there."""
        rows = self.node("Gather", hidden, self.constant(np.array([0])), axis=1) if last else hidden
        attended = self.node(
            "MultiHeadAttention",
            self.linear(f"{name}.attention.self.query", rows),
            self.linear(f"{name}.attention.self.key", hidden),
            self.linear(f"{name}.attention.self.value", hidden),
            domain=ORT,
            num_heads=self.config["num_attention_heads"],
        )
        rows = self.output(f"{name}.attention.output", attended, rows)
        widened = self.node("Gelu", self.linear(f"{name}.intermediate.dense", rows), domain=ORT)
        return self.output(f"{name}.output", widened, rows)

    def output(self, name: str, value: str, skipped: str) -> str:
        return self.normalise(name, self.node("Add", self.linear(f"{name}.dense", value), skipped))

    def linear(self, name: str, value: str) -> str:
        weight = self.weights[f"{name}.weight"].T
        scale = np.maximum(np.abs(weight).max(axis=0), 1e-12) / WEIGHT_RANGE
        parts = np.rint(weight / scale).astype(np.int8), scale, np.zeros(len(scale), np.int8)
        constants = map(self.constant, (*parts, self.weights[f"{name}.bias"]))
        return self.node("DynamicQuantizeMatMul", value, *constants, domain=ORT)

    def exact(self, name: str, value: str) -> str:
        product = self.node("MatMul", value, self.constant(self.weights[f"{name}.weight"].T))
        return self.node("Add", product, self.constant(self.weights[f"{name}.bias"]))

    def normalise(self, name: str, value: str) -> str:
        affine = [self.constant(self.weights[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias")]
        return self.node("LayerNormalization", value, *affine, epsilon=self.config["layer_norm_eps"])

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(self, array: np.ndarray[Any, Any]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name
