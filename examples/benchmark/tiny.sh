#!/usr/bin/env bash
# Runs the benchmark on SmolLM2-135M-Instruct in a scratch home, for the table in docs/performance.md.
# Usage: tiny.sh [FLAGS OF THE BENCHMARK]
set -euo pipefail
cd "$(dirname "$0")"
source ../local-model/ollama.sh

scratch=$(mktemp -d)
trap 'stop_ollama; rm -rf "$scratch"' EXIT
unset OLLAMA_MODELS
start_ollama "$scratch/ollama"
get_model tiny

export TRIAD_HOME=$scratch/home
mkdir -m 700 "$TRIAD_HOME"
cat >"$TRIAD_HOME/config.yaml" <<YAML
version: 1
endpoints:
  - {id: ollama, preset: ollama, baseUrl: "http://$OLLAMA_HOST/v1"}
models:
  - {id: tiny, endpoint: ollama, model: tiny, maxTokens: 256, caps: {temperature: 0.6}}
YAML
go run . "$@"
