"""Run by `.ci/run` with the Python of an installed wheel: every file of the page is served, and a problem answered."""

import tempfile
from pathlib import Path

from serving import POISON, served

STATIC = Path(__file__).parents[3] / "symprob" / "apps" / "web" / "static"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, served(folder) as server:
        for path in ["/", *(f"/static/{file.name}" for file in STATIC.iterdir())]:
            assert server.status("GET", path) == 200, path
        assert "8/9" in server.job(POISON)[0]["html"]
    print("the page works")
