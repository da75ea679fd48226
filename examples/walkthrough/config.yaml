# Five roles, each on its own model, over four wires.
# Put your own endpoints and models here: the test points these at a scripted provider.
version: 1
endpoints:
  - {id: chat, baseUrl: "http://127.0.0.1:8080/v1", protocol: openai}
  - {id: responses, baseUrl: "http://127.0.0.1:8080/v1", protocol: openai-responses}
  - {id: messages, baseUrl: "http://127.0.0.1:8080", protocol: anthropic}
  - {id: generate, baseUrl: "http://127.0.0.1:8080", protocol: gemini}
models:
  - {id: explorer, endpoint: generate, model: explorer-model, inputPrice: 0, outputPrice: 0}
  - {id: worker, endpoint: chat, model: worker-model, inputPrice: 0, outputPrice: 0}
  - {id: tester, endpoint: responses, model: tester-model, inputPrice: 0, outputPrice: 0}
  - {id: reviewer, endpoint: messages, model: reviewer-model, inputPrice: 0, outputPrice: 0}
  - {id: scribe, endpoint: chat, model: scribe-model, inputPrice: 0, outputPrice: 0}
roles:
  - {name: explorer, modelId: explorer}
  - {name: worker, modelId: worker, fallbackModelId: reviewer}
  - {name: tester, modelId: tester}
  - {name: reviewer, modelId: reviewer}
  - {name: scribe, modelId: scribe}
