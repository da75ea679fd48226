# The demo's team. Its models are scripted and its prices are made up.
version: 1
endpoints:
  - {id: scripted, baseUrl: "SCRIPTED_URL/v1"}
models:
  - {id: strong, endpoint: scripted, model: scripted-strong, inputPrice: 2, outputPrice: 8}
  - {id: cheap, endpoint: scripted, model: scripted-cheap, inputPrice: 0.2, outputPrice: 0.8}
layers:
  - {id: draft, kind: execute, model: cheap}
  - {id: review, kind: review, model: strong, gate: {reworkTo: draft}}
settings: {qualityRetries: 2}
