# shellcheck shell=bash
# Source this file to run an Ollama of your own, apart from any that the machine already runs.
#
#   start_ollama DIR    serves on a free loopback port and exports OLLAMA_HOST; DIR takes its log and files
#   get_model NAME      makes a model available under NAME; "tiny" and "small" are the two sizes of SmolLM2 below
#   stop_ollama         ends the server; call it from an EXIT trap
#   stop_jobs           ends the server and whatever else the script has in the background
#
# Models stay in OLLAMA_MODELS if that is set, else in DIR. What is costly to make of the tiny and the small one
# stays in TINY_MODEL_DIR and SMALL_MODEL_DIR. Both run on MODEL_THREADS threads.

: "${TINY_MODEL_DIR:=${XDG_CACHE_HOME:-$HOME/.cache}/triad/tiny-model}"
: "${SMALL_MODEL_DIR:=${XDG_CACHE_HOME:-$HOME/.cache}/triad/small-model}"
# Threads spin while they wait for each other, so on a busy machine several are far slower than one.
: "${MODEL_THREADS:=1}"
: "${OLLAMA_CONTEXT_LENGTH:=8192}"
ollama_pid=
ollama_dir=
ollama_templates=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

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

stop_jobs() {
  local pid
  for pid in $(jobs -pr); do
    kill "$pid" 2>/dev/null || true
  done
  wait
}

# describe_model sets the caller's repository, folder, quantization and template, or fails for a model of Ollama's library.
describe_model() {
  case $1 in
  tiny) repository=HuggingFaceTB/SmolLM2-135M-Instruct folder=$TINY_MODEL_DIR quantization='' template='' ;;
  small) repository=HuggingFaceTB/SmolLM2-1.7B-Instruct folder=$SMALL_MODEL_DIR quantization=q4_K_M template=tools.tmpl ;;
  *) return 1 ;;
  esac
}

download_model() {
  local repository folder quantization template
  describe_model "$1" || return
  [[ -d $folder/weights || -f $folder/$quantization.gguf ]] && return
  need_program hf "Install it with: pip install huggingface_hub" || return
  hf download "$repository" --quiet --local-dir "$folder/partial" \
    config.json generation_config.json model.safetensors special_tokens_map.json \
    tokenizer.json tokenizer_config.json >/dev/null || return
  mv "$folder/partial" "$folder/weights"
}

# create_model NAME [FLAGS] reads a Modelfile from its input, and shows Ollama's output only on failure.
create_model() {
  cat >"$ollama_dir/Modelfile"
  ollama create "$@" -f "$ollama_dir/Modelfile" >"$ollama_dir/create.log" 2>&1 && return
  tail "$ollama_dir/create.log" >&2
  return 1
}

# quantize_model FOLDER QUANTIZATION takes minutes, so its result is kept in place of the download.
quantize_model() {
  [[ -f $1/$2.gguf ]] && return
  echo "Quantizing the model, which takes several minutes the first time" >&2
  create_model quantized -q "$2" <<<"FROM \"$1/weights\"" || return
  cp "$(ollama show quantized --modelfile | sed -n 's/^FROM //p')" "$1/partial.gguf" || return
  mv "$1/partial.gguf" "$1/$2.gguf" && rm -r "$1/weights"
}

get_model() {
  local repository folder quantization template weights=weights
  if ! describe_model "$1"; then
    ollama show "$1" >/dev/null 2>&1 || ollama pull "$1"
    return
  fi
  download_model "$1" || return
  folder=$(cd "$folder" && pwd)
  if [[ $quantization ]]; then
    quantize_model "$folder" "$quantization" || return
    weights=$quantization.gguf
  fi
  {
    printf 'FROM "%s"\nPARAMETER num_thread %s\n' "$folder/$weights" "$MODEL_THREADS"
    [[ ! $template ]] || printf 'PARAMETER stop <|im_end|>\nTEMPLATE """%s\n"""\n' "$(<"$ollama_templates/$template")"
  } | create_model "$1"
}
