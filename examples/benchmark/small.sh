#!/usr/bin/env bash
# Runs the benchmark on SmolLM2-1.7B-Instruct at one attempt: as a default config has it, in whole-file mode, or with tools.
# FOLDER keeps the trials and the triad home, and the same command goes on where it stopped.
# Set BENCHMARK to a built benchmark to do without Go.
# Usage: small.sh default|whole|tools FOLDER [FLAGS OF THE BENCHMARK]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
source "$here/../local-model/ollama.sh"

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

export TRIAD_HOME=$results/home
if [[ -f $TRIAD_HOME/config.yaml ]] && ! grep -q "id: small-$mode," "$TRIAD_HOME/config.yaml"; then
  echo "$results holds the trials of another mode; give another folder" >&2
  exit 2
fi

scratch=$(mktemp -d)
trap 'stop_jobs; rm -rf "$scratch"' EXIT
unset OLLAMA_MODELS
export OLLAMA_LOAD_TIMEOUT=1h OLLAMA_KEEP_ALIVE=1h
start_ollama "$scratch/ollama"
get_model small

[[ -d $TRIAD_HOME ]] || mkdir -m 700 "$TRIAD_HOME"
# On a busy machine a model can take many minutes to read its prompt, and that is no outage.
cat >"$TRIAD_HOME/config.yaml" <<YAML
version: 1
endpoints:
  - {id: ollama, preset: ollama, baseUrl: "http://$OLLAMA_HOST/v1", timeoutMs: 14400000}
models:
  - {id: small-$mode, endpoint: ollama, model: small, maxTokens: 300, caps: $caps}
settings: {qualityRetries: 0, runTimeoutMs: 86400000, sandbox: {timeoutMs: 1800000}}
YAML
if [[ ! ${BENCHMARK-} ]]; then
  BENCHMARK=$scratch/benchmark
  go build -C "$here" -o "$BENCHMARK" .
fi
# In the background, so that a signal to this script alone ends the benchmark too.
"$BENCHMARK" -save "$results" "$@" &
wait $!
