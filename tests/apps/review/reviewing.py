"""A real `symprob grade --review` on a free port of loopback, in the current folder."""

import json
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

from apps.grade import scripted
from apps.web.serving import PATIENCE

SCRIPTED = [sys.executable, "-P", scripted.__file__]
REAL = [sys.executable, "-P", "-m", "symprob"]
DECISIONS = Path("hw.symprob-review.json")


def ruling(status=None, points=None, comment=""):
    return {"status": status, "points": points, "comment": comment}


class Review:
    def __init__(self, process):
        self.process = process
        found = re.search(r"http://127\.0\.0\.1:(\d+)(/\S+/)", process.stdout.readline())
        assert found, process.stderr.read()
        self.url, self.port, self.root = found[0], int(found[1]), found[2]

    def ask(self, path, body=None, headers=None):
        """The status, the headers and the content. A path that starts with `/` goes without the secret."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        path = path if path.startswith("/") else self.root + path
        connection.request("GET" if body is None else "POST", path, body, {"Connection": "close", **(headers or {})})
        with connection.getresponse() as response:
            return response.status, response.headers, response.read()

    def get(self, path):
        return json.loads(self.ask(path)[2])

    def decide(self, question, student, to, was=None):
        return self.ask(f"questions/{question}", json.dumps([{"student": student, "was": was, "to": to}]))[0]

    def stop(self, number=signal.SIGINT):
        """What it printed."""
        self.process.send_signal(number)
        return self.ended()

    def ended(self):
        output, errors = self.process.communicate(timeout=PATIENCE)
        assert (self.process.returncode, [line for line in errors.splitlines() if not line.startswith("note")]) == (
            0,
            [],
        )
        return output


@contextmanager
def reviewed(*flags, command=SCRIPTED, submissions="class"):
    command = [*command, "grade", "hw.prob", submissions, "--review", "--no-browser", "--jobs", "1", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield (review := Review(process))
            if process.returncode is None:
                review.stop()
        finally:
            process.kill()
