"""The fast forms of a model: int8 for the CPU and fp16 for CUDA. Only the backbone changes."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from model.runtime.model_file import BACKBONE, WEIGHT_PREFIX, ModelFile

RUNTIME_DOMAIN = "com.microsoft"  # of ONNX Runtime's own operators

Values = dict[str, np.ndarray]


def can_halve(model: onnx.ModelProto) -> bool:
    """Nothing is known of the ranges in an imported model, so it runs as it is."""
    return any(node.name.startswith(BACKBONE) for node in model.graph.node)


def to_int8(source: ModelFile) -> onnx.ModelProto:
    """Weights in int8 with a scale for each column; activations in uint8, by the measured ranges.

    Scales that were taken from each batch would tie a crop's descriptor to its neighbours.
    """
    model, stored_as = _with_plain_weights(source.graph)
    graph = model.graph
    values = {weight.name: numpy_helper.to_array(weight) for weight in graph.initializer}
    makers = {name: node for node in graph.node for name in node.output}
    users = {name: node for node in graph.node for name in node.input}
    nodes, fused = [], set()
    for node in graph.node:
        product = makers.get(node.input[0]) if _in_backbone(node, "Add") else None
        if product and product.op_type == "MatMul" and product.input[1] in values:
            activations, matrix = product.input
            measured = source.manifest.ranges[stored_as[matrix].removeprefix(WEIGHT_PREFIX)]
            if measured["divisors"]:
                divisors = np.array(measured["divisors"], np.float32)
                values[matrix] = values[matrix] * divisors[:, None]
                values |= {name: values[name] / divisors for name in makers[activations].input[1:]}
            after = users.get(node.output[0])
            if after and _in_backbone(after, "Mul") and after.input[0] in values:  # a layer's scale
                values |= {n: values[n] * values[after.input[0]] for n in (matrix, node.input[1])}
                node.output[0] = after.output[0]
                fused.add(after.name)
            nodes += _integer_layer(product, node, measured["low"], measured["high"], values)
            fused.add(product.name)
        else:
            nodes.append(node)
    _replace_nodes(graph, [node for node in nodes if node.name not in fused])
    _replace_weights(graph, values)
    model.opset_import.append(helper.make_opsetid(RUNTIME_DOMAIN, 1))
    return model


def to_fp16(source: onnx.ModelProto) -> onnx.ModelProto:
    """Inputs, outputs and the branches, whose boxes need the precision, stay as they are."""
    model = onnx.shape_inference.infer_shapes(_with_plain_weights(source)[0])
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


def _with_plain_weights(source: onnx.ModelProto) -> tuple[onnx.ModelProto, dict[str, str]]:
    """A copy with each weight already widened and transposed, and the name each had in the file."""
    model = onnx.ModelProto()
    model.CopyFrom(source)
    graph = model.graph
    values = {weight.name: numpy_helper.to_array(weight) for weight in graph.initializer}
    stored_as = {name: name for name in values}
    nodes = []
    for node in graph.node:
        if _in_backbone(node, "Cast") and node.input[0] in values:
            values[node.output[0]] = values[node.input[0]].astype(np.float32)
        elif _in_backbone(node, "Transpose") and node.input[0] in values:
            values[node.output[0]] = values[node.input[0]].transpose(node.attribute[0].ints)
        else:
            nodes.append(node)
            continue
        stored_as[node.output[0]] = stored_as[node.input[0]]
    _replace_nodes(graph, nodes)
    _replace_weights(graph, values)
    return model, stored_as


def _integer_layer(
    product: onnx.NodeProto, add_bias: onnx.NodeProto, low: float, high: float, values: Values
) -> list[onnx.NodeProto]:
    """The two nodes' work in 8 bits. Rounds the matrix in `values`, and adds the scales there."""
    (activations, matrix), (_, bias) = product.input, add_bias.input
    rounded, step, zero, scales = (f"{product.name}.{part}" for part in range(4))
    low, high = min(low, 0), max(high, 1e-6)
    values[step] = np.array((high - low) / 255, np.float32)
    values[zero] = np.array(round(255 * -low / (high - low)), np.uint8)
    values[scales] = np.maximum(largest_sums(values[matrix]), 1e-12) / np.float32(127)
    values[matrix] = np.round(values[matrix] / values[scales]).astype(np.int8)
    inputs = [rounded, matrix, step, scales, zero, "", bias]
    return [
        helper.make_node("QuantizeLinear", [activations, step, zero], [rounded]),
        helper.make_node("MatMulIntegerToFloat", inputs, add_bias.output, domain=RUNTIME_DOMAIN),
    ]


def largest_sums(matrix: np.ndarray) -> np.ndarray:
    """For each column, the most that rows 2i and 2i + 1 can add up to, with inputs from 0 to 1.

    Without VNNI, an x86 CPU adds those two products in 16 bits, which overflow past 255 × 128. So
    this is what gets scaled to 127, and rounding takes it to 128 at most.
    """
    pairs = np.pad(matrix, ((0, len(matrix) % 2), (0, 0))).reshape(-1, 2, matrix.shape[1])
    return np.maximum(pairs.clip(min=0).sum(axis=1), -pairs.clip(max=0).sum(axis=1)).max(axis=0)


def _replace_weights(graph: onnx.GraphProto, values: Values) -> None:
    used = {name for node in graph.node for name in node.input}
    del graph.initializer[:]
    graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in values.items() if k in used)


def _replace_nodes(graph: onnx.GraphProto, nodes: list[onnx.NodeProto]) -> None:
    del graph.node[:]
    graph.node.extend(nodes)
