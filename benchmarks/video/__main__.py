"""Gives the figures of docs/integrator/video.md: python -m benchmarks.video [FOLDER]

The folder holds PETS09-S2L1 and KITTI-17 in MOTChallenge's layout, yolox_nano.onnx, and Intel's
one-by-one-person-detection.mp4. The live part needs `mediamtx` on the PATH.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from benchmarks.engines import program
from benchmarks.servers import passerby
from benchmarks.video import accuracy, clips, speed
from model.detection.detector import Detector
from model.runtime.cores import usable_cores

RESULTS = Path(__file__).parents[1] / "results/video.json"
PARTS = ("accuracy", "speed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default="~/.cache/passerby-data/video")
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--output", type=Path, default=RESULTS)
    given = parser.parse_args()
    folder, parts = given.folder.expanduser(), [given.only] if given.only else PARTS
    if "speed" in parts:
        program("mediamtx")
    threadpool_limits(1, user_api="blas")
    detector = Detector(file := folder / "yolox_nano.onnx", "cpu")
    results: dict[str, Any] = {"cores": usable_cores(), "load_at_start": os.getloadavg()[0]}
    with tempfile.TemporaryDirectory() as name, passerby(Path(name, "data")) as server:
        results["model"] = server.client.call("GET", "/info")["model"]
        for sequence in accuracy.RATES if "accuracy" in parts else ():
            results[sequence] = accuracy.measure(folder / sequence, detector, server.client)
        for scene in (clips.busy, clips.quiet) if "speed" in parts else ():
            clip = scene(folder, Path(name, f"{scene.__name__}.mp4"))
            results[clip.stem] = {
                "plain_loop": speed.plain_loop(clip, detector),
                "recording": speed.recording(clip, file, server),
                "live": speed.live(clip, file, server),
            }
    rounded = json.loads(json.dumps(results), parse_float=lambda text: round(float(text), 3))
    given.output.parent.mkdir(exist_ok=True)
    given.output.write_text(text := json.dumps(rounded, indent=2) + "\n")
    print(text, end="")


if __name__ == "__main__":
    main()
