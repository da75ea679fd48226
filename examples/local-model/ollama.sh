# shellcheck shell=bash
# Source this file to run an Ollama of your own, apart from any that the machine already runs.
#
#   start_ollama DIR    serves on a free loopback port and exports OLLAMA_HOST; DIR takes its log and files
#   get_model NAME      makes a model available under NAME; "tiny" is SmolLM2-135M-Instruct
#   stop_ollama         ends the server; call it from an EXIT trap
#
# Models stay in OLLAMA_MODELS if that is set, else in DIR. The tiny one's download stays in TINY_MODEL_DIR.

: "${TINY_MODEL_DIR:=${XDG_CACHE_HOME:-$HOME/.cache}/triad/tiny-model}"
: "${OLLAMA_CONTEXT_LENGTH:=8192}"
ollama_pid=
ollama_dir=

need_program() {
  command -v "$1" >/dev/null && return
  echo "$1 is not on PATH. $2" >&2
  return 2
}

start_ollama() {
  need_program ollama "Install it from https://ollama.com/download." || return
  ollama_dir=$1
  mkdir -p "$ollama_dir"
  : >"$ollama_dir/ollama.log"
  # Port 0 lets the system choose, and the log says what it chose.
  HOME=$ollama_dir OLLAMA_HOST=127.0.0.1:0 OLLAMA_NO_CLOUD=1 OLLAMA_CONTEXT_LENGTH=$OLLAMA_CONTEXT_LENGTH \
    ollama serve >>"$ollama_dir/ollama.log" 2>&1 </dev/null &
  ollama_pid=$!
  local deadline=$((SECONDS + 60))
  while kill -0 "$ollama_pid" 2>/dev/null && ((SECONDS < deadline)); do
    OLLAMA_HOST=$(sed -n 's/.*Listening on \(127\.0\.0\.1:[0-9]*\) .*/\1/p' "$ollama_dir/ollama.log")
    export OLLAMA_HOST
    [[ $OLLAMA_HOST ]] && ollama list >/dev/null 2>&1 && return
    sleep 0.2
  done
  echo "Ollama did not start. Its log ends:" >&2
  tail "$ollama_dir/ollama.log" >&2
  return 1
}

stop_ollama() {
  [[ $ollama_pid ]] || return 0
  kill "$ollama_pid" 2>/dev/null || true
  wait "$ollama_pid" || true
  ollama_pid=
}

download_tiny_model() {
  [[ -d $TINY_MODEL_DIR/weights ]] && return
  need_program hf "Install it with: pip install huggingface_hub" || return
  hf download HuggingFaceTB/SmolLM2-135M-Instruct --quiet --local-dir "$TINY_MODEL_DIR/partial" \
    config.json generation_config.json model.safetensors special_tokens_map.json \
    tokenizer.json tokenizer_config.json >/dev/null || return
  mv "$TINY_MODEL_DIR/partial" "$TINY_MODEL_DIR/weights"
}

get_model() {
  if [[ $1 != tiny ]]; then
    ollama show "$1" >/dev/null 2>&1 || ollama pull "$1"
    return
  fi
  download_tiny_model || return
  # Threads spin while they wait for each other, so on a busy machine several are far slower than one.
  printf 'FROM "%s"\nPARAMETER num_thread 1\n' "$(cd "$TINY_MODEL_DIR/weights" && pwd)" >"$ollama_dir/Modelfile"
  ollama create tiny -f "$ollama_dir/Modelfile" >"$ollama_dir/create.log" 2>&1 && return
  tail "$ollama_dir/create.log" >&2
  return 1
}
