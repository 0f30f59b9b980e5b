"""From the torch network to an ONNX graph whose weights keep their names."""

import logging
import warnings

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from model.network.three_branch import ThreeBranchNetwork
from model.runtime.model_file import BACKBONE, INPUT, OUTPUTS, WEIGHT_PREFIX

OPSET = 20  # the first with Gelu
BACKBONE_WEIGHTS = f"{WEIGHT_PREFIX}backbone."


class Served(nn.Module):
    def __init__(self, network: ThreeBranchNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return self.network.describe(pixels)


def trace(network: ThreeBranchNetwork) -> onnx.ModelProto:
    shape = network.architecture
    example = torch.zeros(2, shape.height, shape.width, 3, dtype=torch.uint8)
    for chatty in ("torch.onnx", "onnx_ir"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            Served(network).eval(),
            (example,),
            input_names=[INPUT],
            output_names=OUTPUTS,
            dynamic_shapes=({0: torch.export.Dim("batch")},),
            opset_version=OPSET,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    # While the weights are also inputs, the optimiser neither folds nor renames them.
    graph = program.model.graph
    graph.inputs.extend(graph.initializers[WEIGHT_PREFIX + name] for name in network.weights())
    program.optimize()
    while len(graph.inputs) > 1:
        graph.inputs.pop()
    model: onnx.ModelProto = program.model_proto
    _name_nodes(model.graph)
    _halve_weights(model.graph)
    return model


def _name_nodes(graph: onnx.GraphProto) -> None:
    """Mark the backbone's nodes, and drop the exporter's notes, which hold local file paths."""
    feeds_backbone: set[str] = set()
    for number, node in reversed(list(enumerate(graph.node))):
        inside = not feeds_backbone.isdisjoint(node.output) or any(
            name.startswith(BACKBONE_WEIGHTS) for name in node.input
        )
        if inside:
            feeds_backbone.update(node.input)
        node.name = f"{BACKBONE if inside else ''}{node.op_type}_{number}"
    for item in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del item.metadata_props[:]
    del graph.value_info[:]


def _halve_weights(graph: onnx.GraphProto) -> None:
    """Store the backbone's matrices as fp16, each widened again by a node of its own."""
    widened = {}
    for weight in graph.initializer:
        if weight.name.startswith(BACKBONE_WEIGHTS) and len(weight.dims) > 1:
            half = numpy_helper.to_array(weight).astype(np.float16)
            weight.CopyFrom(numpy_helper.from_array(half, weight.name))
            widened[weight.name] = f"{weight.name}.fp32"
    for node in graph.node:
        node.input[:] = [widened.get(name, name) for name in node.input]
    for name, wide in widened.items():
        cast = helper.make_node("Cast", [name], [wide], BACKBONE + wide, to=TensorProto.FLOAT)
        graph.node.insert(0, cast)
