"""A real `symprob serve` on a free port of loopback, for the tests to talk to."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from http.client import HTTPConnection

PATIENCE = 120  # seconds; only a failing test waits this long
POISON = "P(Poison) = 1/3\nP(Pain | Poison) = 0.8\nP(Pain | not Poison) = 5%\nP(Poison | Pain)"
RUNAWAY = "sum_{i in 1..99999} (i^99999 mod 7)"
NETWORK = """network n {}
variable Rain { type discrete [2] { yes, no }; }
variable Wet { type discrete [2] { soaked, dry }; }
probability (Rain) { table 0.2, 0.8; }
probability (Wet | Rain) { (yes) 0.9, 0.1; (no) 0.1, 0.9; }
"""


class Server:
    def __init__(self, process, folder):
        self.process, self.folder = process, folder
        self.port = int(re.search(r"http://127\.0\.0\.1:(\d+)/", process.stdout.readline())[1])
        self.url = f"http://127.0.0.1:{self.port}/"

    def open(self, method, path, body=None, headers=None):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        connection.request(method, path, body, {"Connection": "close", **(headers or {})})
        return connection.getresponse()

    def status(self, method, path, body=None, headers=None):
        with self.open(method, path, body, headers) as response:
            response.read()
            return response.status

    def upload(self, text):
        with self.open("POST", "/files", text.encode()) as response:
            return response.read().decode()

    def start(self, text, kind="answers", files=None, **fields):
        digests = {name: self.upload(content) for name, content in (files or {}).items()}
        return self.open("POST", f"/jobs/{kind}", json.dumps({"text": text, "files": digests, **fields}))

    def job(self, text, kind="answers", files=None, **fields):
        with self.start(text, kind, files, **fields) as response:
            *messages, last = map(json.loads, response)
        assert last == {"kind": "done"}
        return messages

    def stop(self):
        """What it wrote to standard error."""
        self.process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
        return self.process.communicate(timeout=PATIENCE)[1]


@contextmanager
def served(folder, *flags):
    """It runs in `folder`, and must never complain."""
    command = [sys.executable, "-P", "-m", "symprob", "serve", "--port", "0", *flags]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield (server := Server(process, folder))
            assert process.returncode is not None or server.stop() == ""
        finally:
            process.kill()
