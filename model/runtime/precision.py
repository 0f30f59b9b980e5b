"""The fast forms of a model: int8 for the CPU and fp16 for CUDA. Only the backbone changes."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from model.runtime.model_file import BACKBONE


def can_quantize(model: onnx.ModelProto) -> bool:
    """Transformers only: a convolution is faster in int8 only with calibration pictures."""
    return any(_in_backbone(node, "MatMul") for node in model.graph.node)


def can_halve(model: onnx.ModelProto) -> bool:
    """Nothing is known of the ranges in an imported model, so it runs as it is."""
    return any(node.name.startswith(BACKBONE) for node in model.graph.node)


def to_int8(source: onnx.ModelProto) -> onnx.ModelProto:
    """Weights in int8 with a scale for each column; activations scaled as they come."""
    model = _with_plain_weights(source)
    graph = model.graph
    weights = {weight.name: weight for weight in graph.initializer}
    nodes = []
    for node in graph.node:
        if _in_backbone(node, "MatMul") and node.input[1] in weights:
            weight = weights[node.input[1]]
            matrix = numpy_helper.to_array(weight)
            scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / np.float32(127)
            rounded = np.round(matrix / scales).astype(np.int8)
            weight.CopyFrom(numpy_helper.from_array(rounded, weight.name))
            graph.initializer.append(numpy_helper.from_array(scales, f"{weight.name}.scales"))
            nodes += _integer_product(node)
        else:
            nodes.append(node)
    _replace_nodes(graph, nodes)
    return model


def to_fp16(source: onnx.ModelProto) -> onnx.ModelProto:
    """Inputs, outputs and the branches, whose boxes need the precision, stay as they are."""
    model = onnx.shape_inference.infer_shapes(_with_plain_weights(source))
    graph = model.graph
    floats = {v.name for v in graph.value_info if v.type.tensor_type.elem_type == TensorProto.FLOAT}
    floats |= {weight.name for weight in graph.initializer if weight.data_type == TensorProto.FLOAT}
    del graph.value_info[:]
    backbone = [node for node in graph.node if node.name.startswith(BACKBONE)]
    branches = [node for node in graph.node if not node.name.startswith(BACKBONE)]

    half = {n: f"{n}.fp16" for node in backbone for n in (*node.input, *node.output) if n in floats}
    shared = half.keys() & {name for node in branches for name in node.input}
    for node in backbone:
        if node.op_type == "Cast" and node.output[0] in half:
            next(a for a in node.attribute if a.name == "to").i = TensorProto.FLOAT16
        node.input[:] = [half.get(name, name) for name in node.input]
        node.output[:] = [half.get(name, name) for name in node.output]
    for weight in graph.initializer:
        if weight.name in half:
            values = numpy_helper.to_array(weight).astype(np.float16)
            weight.CopyFrom(numpy_helper.from_array(values, half[weight.name]))
    widen = [helper.make_node("Cast", [half[n]], [n], to=TensorProto.FLOAT) for n in sorted(shared)]
    _replace_nodes(graph, [*backbone, *widen, *branches])
    return model


def _in_backbone(node: onnx.NodeProto, operation: str) -> bool:
    return bool(node.op_type == operation and node.name.startswith(BACKBONE))


def _with_plain_weights(source: onnx.ModelProto) -> onnx.ModelProto:
    """A copy in which each stored weight is already widened and transposed."""
    model = onnx.ModelProto()
    model.CopyFrom(source)
    graph = model.graph
    values = {weight.name: numpy_helper.to_array(weight) for weight in graph.initializer}
    nodes = []
    for node in graph.node:
        if _in_backbone(node, "Cast") and node.input[0] in values:
            values[node.output[0]] = values[node.input[0]].astype(np.float32)
        elif _in_backbone(node, "Transpose") and node.input[0] in values:
            values[node.output[0]] = values[node.input[0]].transpose(node.attribute[0].ints)
        else:
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    del graph.initializer[:]
    graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in values.items() if k in used)
    _replace_nodes(graph, nodes)
    return model


def _integer_product(node: onnx.NodeProto) -> list[onnx.NodeProto]:
    """The pattern that ONNX Runtime fuses, with the bias after it, into one kernel."""
    activations, weight = node.input
    rounded, scale, zero, sums, floats, scales = (f"{node.name}.{step}" for step in range(6))
    return [
        helper.make_node("DynamicQuantizeLinear", [activations], [rounded, scale, zero]),
        helper.make_node("MatMulInteger", [rounded, weight, zero], [sums]),
        helper.make_node("Cast", [sums], [floats], to=TensorProto.FLOAT),
        helper.make_node("Mul", [scale, f"{weight}.scales"], [scales]),
        helper.make_node("Mul", [floats, scales], node.output),
    ]


def _replace_nodes(graph: onnx.GraphProto, nodes: list[onnx.NodeProto]) -> None:
    del graph.node[:]
    graph.node.extend(nodes)
