"""The `passerby` command, run as a user runs it."""

import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import httpx

COMMAND = [sys.executable, "-m", "service"]


def passerby(*arguments, status=0, timeout=240, **settings):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | settings,
        timeout=timeout,
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


@contextmanager
def server(folder, *arguments, **settings):
    command = [*COMMAND, "serve", "--port", "0", "--data-dir", folder, *arguments]
    process = subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | settings
    )
    try:
        log = ""
        while not (listening := re.search(r"Listening on (\S+)", log)):
            line = process.stderr.readline()
            assert line, f"the server ended: {log}"
            log += line
        key = settings.get("PASSERBY_API_KEY") or (folder / "api-key").read_text().strip()
        headers = {"Authorization": f"Bearer {key}"}
        with httpx.Client(
            base_url=listening[1], headers=headers, timeout=60, trust_env=False
        ) as http:
            yield SimpleNamespace(process=process, http=http, url=listening[1], key=key, log=log)
    finally:
        process.kill()
        process.communicate()


@contextmanager
def follower(*arguments, until):
    """A source that keeps running, once it has said `until`."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, *map(str, arguments)], text=True, **pipes) as process:
        heard = []

        def wait_for(words):
            said = ""
            while words not in said:
                line = process.stderr.readline()
                assert line, f"the source ended: {said}"
                said += line
            heard.append(said)

        def log():
            """Returns all that it said, once it has been stopped."""
            return "".join(heard) + process.stderr.read()

        def stop(number):
            process.send_signal(number)
            assert process.wait(60) == 0, process.stderr.read()
            return process.stdout.read()

        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        try:
            wait_for(until)
            yield SimpleNamespace(wait_for=wait_for, stop=stop, log=log)
        finally:
            watchdog.cancel()
            process.kill()
