#!/usr/bin/env bash
# Runs the benchmark on SmolLM2-1.7B-Instruct at one attempt: as a default config has it, in whole-file mode, or with tools.
# FOLDER keeps the trials and the triad home, and the same command goes on where it stopped.
# Usage: small.sh default|whole|tools FOLDER [FLAGS OF THE BENCHMARK]
set -euo pipefail
source "$(dirname "$0")/local.sh"

usage() {
  echo "usage: $0 default|whole|tools FOLDER [FLAGS OF THE BENCHMARK]" >&2
  exit 2
}

[[ ${2-} && $2 != -* ]] || usage
mode=$1
case $mode in
default) caps='{temperature: 0}' ;;
whole) caps='{temperature: 0, tools: false}' ;;
tools) caps='{temperature: 0, tools: true}' ;;
*) usage ;;
esac
mkdir -p "$2"
results=$(cd "$2" && pwd)
shift 2

export OLLAMA_LOAD_TIMEOUT=1h OLLAMA_KEEP_ALIVE=1h
serve_model small
# The mode is in the model's id, so that the benchmark refuses a folder of another mode.
run_benchmark "$results/home" -strategy one -save "$results" "$@" <<YAML
models:
  - {id: small-$mode, endpoint: ollama, model: small, maxTokens: 300, caps: $caps}
settings: {qualityRetries: 0, runTimeoutMs: 86400000, sandbox: {timeoutMs: 1800000}}
YAML
