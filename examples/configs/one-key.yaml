# One vendor. Store its key with `triad key set deepseek`, or set DEEPSEEK_API_KEY.
# The key alone gives this pipeline; the file adds short ids and lower caps.
version: 1

endpoints:
  - {id: deepseek, preset: deepseek}

models:
  - {id: pro, endpoint: deepseek, model: deepseek-v4-pro}
  - {id: flash, endpoint: deepseek, model: deepseek-flash}

layers:
  - {id: plan, kind: plan, model: flash}
  - {id: draft, kind: execute, model: flash}
  - {id: review, kind: review, model: pro, gate: {reworkTo: draft, maxRounds: 2}}

settings:
  runBudget: 0.5 # US dollars
  dailyBudget: 5
