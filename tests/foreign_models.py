"""Small ONNX files that stand for other projects' models."""

import onnx
from onnx import parser

PLAIN = "{ y = Identity(x) }"


def save_model(folder, graph, opset=13):
    header = f'<ir_version: 9, opset_import: ["" : {opset}]>'
    onnx.save(parser.parse_model(f"{header} theirs {graph}"), folder / "theirs.onnx")
    return folder / "theirs.onnx"
