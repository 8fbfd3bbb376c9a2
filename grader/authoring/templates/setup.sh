#!/usr/bin/env bash
# Gradescope runs this once, to build the image. Its own Python is too old, so uv fetches another.
set -euo pipefail
umask 022  # students' code runs as nobody, who must be able to read Python
cd /autograder/source  # this script may be run from a copy elsewhere

apt-get update -qq
apt-get install -y -qq python3-pip
python3 -m pip install --quiet --target /opt/uv uv

export UV_PYTHON_INSTALL_DIR=/opt/python UV_NO_CACHE=1
/opt/uv/bin/uv venv --no-project --python 3.11 /opt/gradlings
/opt/uv/bin/uv pip install --python /opt/gradlings --torch-backend cpu --compile-bytecode \
  -r pyproject.toml --extra demo -c constraints.txt
