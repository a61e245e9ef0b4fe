#!/usr/bin/env bash
# Gradescope runs this once, to build the image. The wheel comes in the zip, beside this file.
set -euo pipefail

apt-get update
apt-get install -y python3.11 python3.11-venv
python3.11 -m venv /autograder/venv
/autograder/venv/bin/pip install /autograder/source/symprob-*.whl
