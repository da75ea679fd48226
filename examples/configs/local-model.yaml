# A model on this machine, served by Ollama: no key and no cost.
# Replace the model's name with one that `triad models ollama` lists.
version: 1

endpoints:
  - {id: ollama, preset: ollama}

models:
  - id: local
    endpoint: ollama
    model: qwen2.5-coder:7b
    maxTokens: 2048
    caps:
      tools: false # agents answer with whole files
      contextTokens: 8192 # keep this equal to OLLAMA_CONTEXT_LENGTH

layers:
  - {id: draft, kind: execute, model: local}
  - {id: review, kind: review, model: local, gate: {reworkTo: draft, maxRounds: 1}}
