"""Another project's ONNX model, wrapped with its preprocessing as a model file. No torch."""

import hashlib
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import onnx
import onnxruntime as ort
from google.protobuf.message import DecodeError
from onnx import TensorProto, compose, helper, numpy_helper

from model.errors import ModelError
from model.runtime.embedder import CPU
from model.runtime.model_file import INPUT, OUTPUTS, Manifest, ModelFile
from model.runtime.resize_filter import ResizeFilter

PREFIX = "imported/"
MAX_VECTOR = 4096
IMAGENET = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)

Triple = tuple[float, float, float]


@dataclass(frozen=True)
class Preprocessing:
    """The model takes (pixel − mean) / deviation, for pixels from 0 to 255 in `channels` order."""

    mean: Triple
    deviation: Triple
    channels: Literal["rgb", "bgr"] = "rgb"
    resize: ResizeFilter = "bilinear"
    size: tuple[int, int] | None = None  # height and width, where the file leaves them free


PRESETS = {
    "torchreid": Preprocessing(*IMAGENET),
    # Its export normalises inside the graph. Its published figures come from Pillow's bicubic
    # filter, though its deployment scripts use OpenCV's.
    "fast-reid": Preprocessing((0, 0, 0), (1, 1, 1), resize="bicubic"),
    # BGR from 0 to 255 is for Intel's OpenVINO files, which hold these very steps; its ONNX don't.
    "intel": Preprocessing(*IMAGENET, resize="opencv-linear"),
}


def wrap(source: Path, steps: Preprocessing, name: str, output: str | None = None) -> ModelFile:
    """`output` names the descriptor, where the model has several outputs."""
    model = _load(source)
    weights = {weight.name for weight in model.graph.initializer}
    inputs = [value for value in model.graph.input if value.name not in weights]
    outputs = [value.name for value in model.graph.output]
    if len(inputs) != 1 or len(inputs[0].type.tensor_type.shape.dim) != 4:
        raise ModelError(f"{source} must take one input: a batch of pictures")
    if (output is None and len(outputs) > 1) or output not in (None, *outputs):
        raise ModelError(f"say which output is the descriptor with --output: {', '.join(outputs)}")
    pictures = inputs[0].type.tensor_type
    batch, *shape = (dim.dim_value if dim.dim_value > 0 else None for dim in pictures.shape.dim)
    channels_first = shape[2] != 3
    height, width = _size(shape[1:] if channels_first else shape[:2], steps.size)

    model = compose.add_prefix(model, PREFIX)
    graph, entry = model.graph, PREFIX + inputs[0].name
    opset = next(entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx"))
    nodes = [
        *_before(steps, channels_first, pictures.elem_type, entry),
        *(part for node in graph.node for part in _stable(node, opset)),
        *_after(PREFIX + (output or outputs[0])),
    ]
    others = [value for value in graph.input if value.name != entry]  # weights, in old files
    pixels = helper.make_tensor_value_info(INPUT, TensorProto.UINT8, [batch, height, width, 3])
    vectors = helper.make_tensor_value_info(OUTPUTS[0], TensorProto.FLOAT, [batch, None])
    graph.CopyFrom(
        helper.make_graph(
            nodes,
            name="imported",
            inputs=[pixels, *others],
            outputs=[vectors],
            initializer=graph.initializer,
        )
    )

    data = model.SerializeToString()
    fixed_batch, vector_size = _try_out(data, batch, height, width)
    manifest = Manifest(
        name=name,
        id=hashlib.sha256(data + steps.resize.encode()).hexdigest()[:12],
        height=height,
        width=width,
        resize=steps.resize,
        vector_size=vector_size,
        stripe_shape=(0, 0),
        stripe_share=0,
        fixed_batch=fixed_batch,
        training={"imported": source.name} | asdict(replace(steps, size=(height, width))),
    )
    return ModelFile(model, manifest)


def _load(source: Path) -> onnx.ModelProto:
    try:
        model = onnx.load(source, format="protobuf")
    except (DecodeError, onnx.checker.ValidationError) as error:
        raise ModelError(
            f"{source} is not a whole ONNX file ({error}). Export a checkpoint to ONNX first."
        ) from None
    if any(value.name == INPUT for value in model.graph.input) and model.metadata_props:
        raise ModelError(f"{source} is a Passerby model already")
    return model


def _size(stated: list[int | None], given: tuple[int, int] | None) -> tuple[int, int]:
    height, width = stated
    if height and width:
        if given not in (None, (height, width)):
            raise ModelError(f"the model takes only pictures of {height}x{width} (height x width)")
        return height, width
    if given is None:
        raise ModelError("the model leaves its input size free: give --size, such as 256x128")
    return given


def _before(
    steps: Preprocessing, channels_first: bool, kind: int, entry: str
) -> list[onnx.NodeProto]:
    layout = [0, 3, 1, 2] if channels_first else [0, 1, 2, 3]
    return [
        _constant("order", np.array([0, 1, 2] if steps.channels == "rgb" else [2, 1, 0], np.int64)),
        _constant("mean", np.array(steps.mean, np.float32)),
        _constant("deviation", np.array(steps.deviation, np.float32)),
        helper.make_node("Cast", [INPUT], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("Gather", ["floats", "order"], ["ordered"], axis=3),
        helper.make_node("Sub", ["ordered", "mean"], ["centred"]),
        helper.make_node("Div", ["centred", "deviation"], ["scaled"]),
        helper.make_node("Transpose", ["scaled"], ["laid_out"], perm=layout),
        helper.make_node("Cast", ["laid_out"], [entry], to=kind),
    ]


def _stable(node: onnx.NodeProto, opset: int) -> list[onnx.NodeProto]:
    """The node, or the same mathematics in a form that rounding can't turn into NaN.

    ONNX Runtime takes MeanVarianceNormalization's variance as E[x²] − E[x]², which goes below 0.
    Intel's models give nothing but NaN there unless it is taken from the centred values.
    """
    if node.op_type != "MeanVarianceNormalization":
        return [node]
    (x,), (y,) = node.input, node.output
    axes = next((list(a.ints) for a in node.attribute if a.name == "axes"), [0, 2, 3])

    def mean(source: str, target: str) -> onnx.NodeProto:
        if opset < 18:
            return helper.make_node("ReduceMean", [source], [target], axes=axes)
        return helper.make_node("ReduceMean", [source, f"{y}.axes"], [target])

    return [
        _constant(f"{y}.axes", np.array(axes, np.int64)),
        _constant(f"{y}.epsilon", np.array(1e-9, np.float32)),
        mean(x, f"{y}.mean"),
        helper.make_node("Sub", [x, f"{y}.mean"], [f"{y}.centred"]),
        helper.make_node("Mul", [f"{y}.centred"] * 2, [f"{y}.squares"]),
        mean(f"{y}.squares", f"{y}.variance"),
        helper.make_node("Sqrt", [f"{y}.variance"], [f"{y}.deviation"]),
        helper.make_node("Add", [f"{y}.deviation", f"{y}.epsilon"], [f"{y}.divisor"]),
        helper.make_node("Div", [f"{y}.centred", f"{y}.divisor"], [y]),
    ]


def _constant(name: str, value: np.ndarray) -> onnx.NodeProto:
    return helper.make_node("Constant", [], [name], value=numpy_helper.from_array(value))


def _after(output: str) -> list[onnx.NodeProto]:
    return [
        helper.make_node("Cast", [output], ["raw"], to=TensorProto.FLOAT),
        helper.make_node("Flatten", ["raw"], ["flat"], axis=1),
        helper.make_node("LpNormalization", ["flat"], [OUTPUTS[0]], axis=1, p=2),
    ]


def _try_out(data: bytes, batch: int | None, height: int, width: int) -> tuple[int | None, int]:
    """The batch size that the model is tied to, if any, and its vectors' size.

    A file may claim a free batch size and have 1 traced into it.
    """
    options = ort.SessionOptions()
    options.log_severity_level = 4
    rng = np.random.default_rng(0)
    fault = ""
    for count, tied in [(batch, batch)] if batch else [(3, None), (1, 1)]:
        try:
            session = ort.InferenceSession(data, options, providers=[CPU])
            noise = rng.integers(0, 256, (count, height, width, 3), np.uint8)
            (vectors,) = session.run(None, {INPUT: noise})
        except Exception as error:  # its errors share no base class
            fault = f"it does not run: {error}"
            continue
        if len(vectors) == count and vectors.shape[1] <= MAX_VECTOR and np.isfinite(vectors).all():
            return tied, vectors.shape[1]
        fault = f"it does not give each picture one vector of at most {MAX_VECTOR} finite numbers"
    raise ModelError(f"can't import this model: {fault}")
