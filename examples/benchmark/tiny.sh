#!/usr/bin/env bash
# Runs the benchmark on SmolLM2-135M-Instruct in a scratch home, for the table in docs/performance.md.
# Usage: tiny.sh [FLAGS OF THE BENCHMARK]
set -euo pipefail
source "$(dirname "$0")/local.sh"

serve_model tiny
run_benchmark "$scratch/home" "$@" <<YAML
models:
  - {id: tiny, endpoint: ollama, model: tiny, maxTokens: 256, caps: {temperature: 0.6}}
YAML
