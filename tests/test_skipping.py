"""No test passes by being left out: the suite's own conftest.py, run on a few small tests."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

TESTS = {
    "test_page.py": "def test_plain(): pass\ndef test_browser(chromium_path): pass\n",
    "test_one.py": "import pytest\ndef test_skipped(): pytest.skip('no reason')\n",
    "test_all.py": "import pytest\npytest.importorskip('no_such_module')\n",
}


def without_a_browser(folder, *flags):
    shutil.copy(Path(__file__).with_name("conftest.py"), folder)
    for name, text in TESTS.items():
        (folder / name).write_text(text)
    command = [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors", *flags]
    env = os.environ | {"PATH": "", "PYTEST_ADDOPTS": ""}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    return done.returncode, done.stdout


def test_browser_tests_are_left_out_visibly(tmp_path):
    status, output = without_a_browser(tmp_path)
    assert status == 0
    assert "NOT tested in a browser" in output and "1 passed, 2 skipped, 1 deselected" in output


def test_ci_fails_whatever_does_not_run(tmp_path):
    status, output = without_a_browser(tmp_path, "--no-skips")
    assert status == 1
    assert "no chromium on PATH" in output and "1 failed, 1 passed, 2 errors" in output
