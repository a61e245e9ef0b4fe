#!/usr/bin/env bash
# Gradescope runs this once, to build the image. The wheel and problem.prob come in the zip, beside this file.
set -euo pipefail

root="${AUTOGRADER:-/autograder}"
symprob="$root/venv/bin/symprob"

fail() {
    echo "error: $1" >&2
    exit 1
}

wheels=("$root"/source/symprob-*.whl)
[[ ${#wheels[@]} == 1 && -f ${wheels[0]} ]] || fail "the zip must hold exactly one symprob-*.whl, beside setup.sh"

# Ubuntu 22.04's python3 is too old, and later versions have no python3.11.
python=python3
python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2> /dev/null || python=python3.11
export DEBIAN_FRONTEND=noninteractive
apt-get update
apt-get install -y "$python" "$python-venv" || fail "cannot install $python; choose Ubuntu 22.04 or later as the image"
"$python" -m venv "$root/venv"

# If a library's newest wheel needs a newer system, take an older wheel and do not try to compile.
"$root/venv/bin/pip" install --only-binary :all: "${wheels[0]}"

# A fault should stop the build, where the instructor sees it, and not wait for the first student.
cd "$(mktemp -d)"
printf 'P(A) = 1/3\nP(not A)\n' > trial.prob
echo 'P(not A) = 1 - P(A) = 2/3' > trial.txt
"$symprob" grade trial.prob trial.txt --json | grep '"status": "correct"' || fail "symprob does not work on this image"
touch empty.txt
"$symprob" grade "$root/source/problem.prob" empty.txt || fail "mend problem.prob, and upload the zip again"
