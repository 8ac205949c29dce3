#!/usr/bin/env bash
# Installs the project in a new environment, and runs a short test of each main job there.
#   light     without torch or transformers, as docs/reference/privacy.md gives it
#   lowest    each library at the lowest version that pyproject.toml admits
#   highest   each at its newest, as a plain install has it
set -euo pipefail
cd "$(dirname "$0")/.."
kind=${1:?Give light, lowest or highest}

venv=$(mktemp -d)
trap 'rm -rf "$venv"' EXIT
python3 -m venv "$venv"
source "$venv/bin/activate"
install() { pip install -q --no-compile --no-warn-conflicts -c constraints.txt "$@"; }

case $kind in
  light) install -r <(python scripts/requirements.py light) && install --no-deps . ;;
  lowest) install -r <(python scripts/requirements.py lowest) . ;;
  highest) install . ;;
  *) echo "Unknown kind $kind. Give light, lowest or highest." >&2; exit 2 ;;
esac
echo "The $kind install takes $(du -sm "$venv" | cut -f1) MB."

# ONNX Runtime is what a light install adds to serve an optimized model.
install onnxruntime pytest pytest-xdist hypothesis httpx2
INSTALL_KIND=$kind pytest -q --disable-warnings --show-capture=no tests/install_smoke.py
