# shellcheck shell=bash
# Sourced by tiny.sh and small.sh. Set BENCHMARK to a built benchmark to do without Go.
#
#   serve_model NAME            starts an Ollama that ends with the script, and sets scratch to a folder that does too
#   run_benchmark HOME FLAGS    runs it in that triad home, with the models and settings that it reads from its input

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
source "$here/../local-model/ollama.sh"

serve_model() {
  scratch=$(mktemp -d)
  trap 'stop_jobs; rm -rf "$scratch"' EXIT
  unset OLLAMA_MODELS
  start_ollama "$scratch/ollama"
  get_model "$1"
}

run_benchmark() {
  export TRIAD_HOME=$1
  shift
  [[ -d $TRIAD_HOME ]] || mkdir -m 700 "$TRIAD_HOME"
  # On a busy machine a model can take many minutes to read its prompt, and that is no outage.
  cat >"$TRIAD_HOME/config.yaml" <<YAML
version: 1
endpoints:
  - {id: ollama, preset: ollama, baseUrl: "http://$OLLAMA_HOST/v1", timeoutMs: 14400000}
$(cat)
YAML
  if [[ ! ${BENCHMARK-} ]]; then
    BENCHMARK=$scratch/benchmark
    go build -C "$here" -o "$BENCHMARK" .
  fi
  # In the background, so that a signal to this script alone ends the benchmark too.
  "$BENCHMARK" "$@" &
  wait $!
}
