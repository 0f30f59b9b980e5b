"""What a command loads, and what `--help` shows."""

import json
import re
import subprocess
import sys

from typer.main import get_command

from service.cli.main import app
from tests.calls import add
from tests.hash_model import speck

HEAVY = {"numpy", "scipy", "sqlalchemy", "PIL", "onnx", "onnxruntime", "faiss", "fastapi", "torch"}
RUN_EACH = """
import json, sys
from service.cli.main import app
for arguments in json.loads(sys.argv[1]):
    assert not app(arguments, standalone_mode=False), arguments
print(*sys.modules, file=sys.stderr)
"""


def heavy_modules(*commands):
    """Runs the commands in one new process, and returns the large libraries that it loaded."""
    given = json.dumps([[*map(str, command)] for command in commands])
    done = subprocess.run([sys.executable, "-c", RUN_EACH, given], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return HEAVY.intersection(done.stderr.split())


def test_a_client_command_loads_no_large_library(http, picture, tmp_path):
    add(http, speck(0), id="a", camera_id="gate")
    (tmp_path / "labels.csv").write_text("id,label\na,Ann")
    assert not heavy_modules(
        ["--help"],
        ["--version"],
        ["query", picture, "--since", "yesterday", "--camera", "gate"],
        ["route", picture, "--until", "2099-03-14 09:30"],
        ["case", "open", "Theft", picture],
        ["case", "report", "Theft", "--out", tmp_path / "report.html"],
        ["watchlist", "add", picture, "--expires", "1h", "--min-score", 0.9],
        ["labels", "import", tmp_path / "labels.csv"],
        ["shift-times", "--camera", "gate", "--by", "-1h"],
        ["keys", "create", "guard", "--role", "search"],
        *([group, "list"] for group in ("alerts", "cameras", "webhooks")),
    )
    assert heavy_modules(["ingest", picture]) == {"PIL"}  # It tells pictures from other files.


def test_help_lists_each_command_once_under_a_heading(passerby):
    sections = dict(re.findall(r"^(\w.*):\n((?:  .*\n)+)", passerby("--help").out, re.MULTILINE))
    names = {
        title: re.findall(r"^  (\w\S*)", text, re.MULTILINE) for title, text in sections.items()
    }
    assert names["Find a person"][:3] == ["query", "route", "case"]
    assert sorted(name for each in names.values() for name in each) == sorted(
        get_command(app).commands
    )
    assert not any("..." in text for text in sections.values())
