"""The service that people write today: FastAPI, torch eager and `IndexFlatIP`, on our network."""

import socket
import sys

import faiss
import torch
import uvicorn
from fastapi import FastAPI, UploadFile

from benchmarks.speed.bench import decoded
from model.network.architecture import Architecture
from model.network.three_branch import ThreeBranchNetwork
from model.runtime.model_file import BUNDLED, read_model_file
from model.training.start import load_start


def main(device: str) -> None:
    manifest = read_model_file(BUNDLED).manifest
    network = ThreeBranchNetwork(Architecture(**manifest.training["recipe"]["network"]))
    load_start(network, "bundled")
    network.to(device).eval()
    index, app = faiss.IndexFlatIP(manifest.vector_size), FastAPI()

    @app.get("/readyz")
    def ready() -> None: ...

    @app.post("/gallery")
    def add(image: list[UploadFile]) -> dict[str, list[dict[str, str]]]:
        pixels = torch.from_numpy(decoded([each.file.read() for each in image], manifest))
        with torch.inference_mode():
            index.add(network.describe(pixels.to(device))[0].cpu().numpy())
        rows = range(index.ntotal - len(image), index.ntotal)
        return {"items": [{"id": str(row), "status": "created"} for row in rows]}

    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"Listening on http://127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])


if __name__ == "__main__":
    main(*sys.argv[1:])
