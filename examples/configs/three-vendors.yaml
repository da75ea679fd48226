# A cheap model writes, and two other vendors' models review it side by side.
# Store each key with `triad key set deepseek`, `triad key set anthropic` and `triad key set gemini`.
version: 1

endpoints:
  - {id: deepseek, preset: deepseek}
  - {id: anthropic, preset: anthropic}
  - {id: gemini, preset: gemini}

models:
  - {id: flash, endpoint: deepseek, model: deepseek-flash}
  - {id: pro, endpoint: deepseek, model: deepseek-v4-pro}
  - {id: sonnet, endpoint: anthropic, model: claude-sonnet-5-5}
  - {id: gemini, endpoint: gemini, model: gemini-3.8-flash}

layers:
  - id: plan
    kind: plan
    model: sonnet
  - id: draft
    kind: execute
    model: flash
    fallbackModelId: gemini # if DeepSeek is down
  - id: review
    kind: review
    models: [sonnet, gemini]
    gate: {reworkTo: draft, maxRounds: 2}

roles:
  - {name: worker, modelId: flash, fallbackModelId: pro, verifierModelId: sonnet}
  - {name: reviewer, modelId: sonnet}
  - {name: visioner, modelId: gemini}

settings:
  runBudget: 2
  finalReviewReserve: 0.25 # kept back, so that the review can always be paid for
