"""A disk that really fills: a small tmpfs, mounted in a namespace so that it needs no root."""

import json
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.reliability.props import Figures, add, instant_model, is_whole, listed, require
from benchmarks.servers import passerby

BATCH = 32
MOUNTED = 'mount -t tmpfs -o size=32m tmpfs "$1" && exec "$2" -m benchmarks.reliability.disk "$1"'


def fill(folder: Path) -> Figures:
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", MOUNTED, "sh"]
    return json.loads(subprocess.check_output([*command, folder, sys.executable]))


def _on_a_small_disk(disk: Path) -> Figures:
    model, ballast = instant_model(disk), disk / "ballast"
    ballast.write_bytes(bytes(16 * 2**20))
    with passerby(disk / "data", *model) as server:
        http, count = server.client.http, 0
        while (reply := add(http, range(count, count + BATCH))).is_success:
            count += BATCH
        require(listed(http) == set(range(count)), "a full disk changed the gallery")
        require(is_whole(http, count - 1), "a full disk stopped the searches")
        ballast.unlink()
        freed = time.monotonic()
        require(add(http, range(count, count + BATCH)).is_success, "ingest didn't resume")
        resumed = time.monotonic() - freed
    with passerby(disk / "data", *model) as server:
        require(listed(server.client.http) == set(range(count + BATCH)), "crops were lost")
    return {
        "Crops until it was full, none lost": f"{count:,}",
        "The reply": f"{reply.status_code}: {reply.json()['detail']}",
        "Next batch stored, s after there was room": f"{resumed:.2f}",
    }


if __name__ == "__main__":
    print(json.dumps(_on_a_small_disk(Path(sys.argv[1]))))
