"""Tiny detectors in each export format. They box the red, the green and the blue of a picture.

Red and green are two people, and blue is a car, so the wrong order of channels gives wrong boxes.
"""

import numpy as np
import onnx
import onnx.parser

CONSTANTS = """
    int64[1] a0 = {0}, int64[1] a1 = {1}, int64[1] a2 = {2},
    int64 one_axis = {1}, int64 rows_axis = {2},
    int64 columns_axis = {3}, int64[3] flat = {1, 3, -1}, float zero = {0}, float one = {1},
    float two = {2}, float eight = {8}, float far = {10000}, float sure = {0.9}
"""
BLOBS = """
    colours = Gather <axis = 1> (pixels, order)
    mean = ReduceMean <axes = [1]> (colours)
    excess = Sub(colours, mean)
    is_set = Greater(excess, least)
    mask = Cast <to = 1> (is_set)
    nothing = Mul(mask, zero)
    ones = Add(nothing, one)
    xs = CumSum(ones, columns_axis)
    ys = CumSum(ones, rows_axis)
    seen = ReduceMax <axes = [2, 3], keepdims = 0> (mask)
    scores = Mul(seen, sure)
    score = Unsqueeze(scores, a2)
    blank = Mul(score, zero)
"""
AXIS = """
    {0}_low = Where(is_set, {0}s, far)
    {0}_high = Where(is_set, {0}s, zero)
    {0}_min = ReduceMin <axes = [2, 3], keepdims = 0> ({0}_low)
    {0}_max = ReduceMax <axes = [2, 3], keepdims = 0> ({0}_high)
    {0}_from = Sub({0}_min, one)
    {0}1 = Unsqueeze({0}_from, a2)
    {0}2 = Unsqueeze({0}_max, a2)
    {0}_sum = Add({0}1, {0}2)
    {0}_centre = Div({0}_sum, two)
    {0}_span = Sub({0}2, {0}1)
    {0}_side = Max({0}_span, one)
    {0}_cells = Div({0}_centre, eight)
    {0}_ratio = Div({0}_side, eight)
    {0}_log = Log({0}_ratio)
"""
# As in YOLOX, each grid is flattened with a fixed batch size. The blobs go in the first 3 cells.
GRIDS = """
    g8 = AveragePool <kernel_shape = [8, 8], strides = [8, 8]> (nothing)
    g16 = AveragePool <kernel_shape = [16, 16], strides = [16, 16]> (nothing)
    g32 = AveragePool <kernel_shape = [32, 32], strides = [32, 32]> (nothing)
    f8 = Reshape(g8, flat)
    f16 = Reshape(g16, flat)
    f32 = Reshape(g32, flat)
    cells = Concat <axis = 2> (f8, f16, f32)
    by_cell = Transpose <perm = [0, 2, 1]> (cells)
    column = Slice(by_cell, a0, a1, a2)
    column_ones = Add(column, one)
    place = CumSum(column_ones, one_axis)
    is_own = Equal(place, first_three)
    own = Cast <to = 1> (is_own)
    placed = MatMul(own, rows)
    output = Add(placed, idle)
"""


def detector(path, layout="yolox", size=(128, 128), person=0, free=False, **metadata):
    """Writes a detector with two classes, of which the one numbered `person` is people."""
    is_yolox, (width, height) = layout.startswith("yolox"), size
    kinds = [person, person, 1 - person]
    tensors = {
        "order": np.array([2, 1, 0] if is_yolox else [0, 1, 2]),
        "least": np.float32(80 if is_yolox else 80 / 255),
        "most": np.float32(255 if is_yolox else 1),
        "kinds": np.float32(kinds)[:, None],
        "hot": np.eye(2, dtype=np.float32)[kinds],
        "first_three": np.float32([1, 2, 3]),
        "cell_x": np.float32([[0], [1], [2]]),
        "idle": np.zeros(7, np.float32),
    }
    # Brighter input than the format's range blinds it, so the wrong scale finds nobody.
    body = "wrapped = Greater(images, most)\npixels = Where(wrapped, zero, images)"
    body += BLOBS + AXIS.format("x") + AXIS.format("y") + "classes = Add(blank, hot)\n"
    centred = "x_centre, y_centre, x_side, y_side"
    cells = sum((width // stride) * (height // stride) for stride in (8, 16, 32))
    if layout == "yolox":
        body += "x_offset = Sub(x_cells, cell_x)\n"
        body += "rows = Concat <axis = 2> (x_offset, y_cells, x_log, y_log, score, classes)" + GRIDS
    elif layout == "end_to_end":
        body += "kind = Add(blank, kinds)\noutput = Concat <axis = 2> (x1, y1, x2, y2, score, kind)"
    elif layout == "ultralytics":
        tensors["idle"] = np.zeros(6, np.float32)
        body += f"each = Mul(classes, score)\nrows = Concat <axis = 2> ({centred}, each)"
        body += GRIDS.replace("output =", "wide =") + "output = Transpose <perm = [0, 2, 1]> (wide)"
    else:
        count = cells * (3 if layout == "yolov5" else 1)
        tensors["own"] = np.eye(count, 3, dtype=np.float32)
        tensors["idle"] = np.zeros((count, 7), np.float32)
        tensors["idle"][3:, 0] = np.linspace(0, width, count - 3)
        body += f"rows = Concat <axis = 2> ({centred}, score, classes)\n"
        body += "placed = MatMul(own, rows)\noutput = Add(placed, idle)"
    shape = "batch, 3, height, width" if free else f"1, 3, {height}, {width}"
    constants = CONSTANTS.replace("{1, 3, -1}", "{0, 3, -1}") if free else CONSTANTS
    model = onnx.parser.parse_model(
        '<ir_version: 9, opset_import: ["": 17]>\n'
        f"blobs (float[{shape}] images) => (float[?, ?, ?] output) <{constants}> {{ {body} }}"
    )
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(np.asarray(value), name) for name, value in tensors.items()
    )
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path
