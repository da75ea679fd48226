#!/usr/bin/env bash
# Runs a task through plan, draft and review on a local model, with no key.
# Usage: run.sh [--tiny | --small | --model NAME] [TASK]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
source "$here/ollama.sh"

usage() {
  echo "usage: $0 [--tiny | --small | --model NAME] [TASK]" >&2
  exit 2
}

model=qwen2.5-coder:7b max_tokens=2048
case ${1-} in
--tiny) model=tiny max_tokens=128 && shift ;;
--small) model=small max_tokens=300 && shift ;;
--model) [[ ${2-} =~ ^[[:alnum:]][[:alnum:]._:/-]*$ ]] || usage && model=$2 && shift 2 ;;
esac
[[ ${1-} != -* ]] || usage
task=${*:-Write a Python function is_even(n) that returns True if n is even.}

scratch=$(mktemp -d)
trap 'stop_jobs; rm -rf "$scratch"' EXIT

if [[ $model == tiny || $model == small ]]; then
  unset OLLAMA_MODELS
else
  # A download of gigabytes is kept, where the machine's own Ollama finds it too.
  export OLLAMA_MODELS=${OLLAMA_MODELS:-$HOME/.ollama/models}
fi
start_ollama "$scratch/ollama"
echo "Getting the model $model" >&2
get_model "$model"

if [[ ! ${TRIAD-} ]]; then
  need_program go "Install Go, or set TRIAD to a triad binary."
  echo "Building triad" >&2
  TRIAD=$scratch/triad
  go build -C "$here/../.." -o "$TRIAD" ./cmd/triad
fi

export TRIAD_HOME=$scratch/home
mkdir -m 700 "$TRIAD_HOME"
cat >"$TRIAD_HOME/config.yaml" <<YAML
version: 1
endpoints:
  - {id: ollama, preset: ollama, baseUrl: "http://$OLLAMA_HOST/v1"}
models:
  - id: local
    endpoint: ollama
    model: "$model"
    maxTokens: $max_tokens
    caps: {temperature: 0, contextTokens: $OLLAMA_CONTEXT_LENGTH}
layers:
  - {id: plan, kind: plan, model: local}
  - {id: draft, kind: execute, model: local}
  - {id: review, kind: review, model: local, gate: {reworkTo: draft, maxRounds: 1}}
YAML
# In the background, so that a signal to this script alone ends triad too.
"$TRIAD" run "$task" &
wait $!
