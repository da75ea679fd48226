// The engine's results, as far as the page reads them. They are defined in engine/api and config.

/**
 * @typedef {{kind: string, message: string}} Problem
 * @typedef {{amount: number | null, currency: string, unknownCalls: number, estimatedCalls?: number}} Cost
 * @typedef {{input: number, cacheRead: number, cacheWrite: number, output: number}} Usage
 * @typedef {{usage: Usage, cost: Cost}} Spend
 * @typedef {Spend & {name: string, calls: number}} NamedSpend
 * @typedef {{total: Spend, today: Spend, dailyBudget: number, runBudget: number, days: NamedSpend[], models: NamedSpend[],
 *   runs: number, costPerPass: number | null}} Stats
 */

/**
 * @typedef {{runId: string, tool: string, status: string, verdict?: string, title: string, created: string, cost: Cost}} Run
 * @typedef {Spend & {key: string, parent?: string, after?: string[], rework?: boolean, kind: string, name: string, model?: string,
 *   status: string, ms: number, calls: number}} Box
 * @typedef {Run & {workspace?: string, usage: Usage, error?: Problem, actions: string[], boxes: Box[]}} Graph
 * @typedef {{text: string, severity: string, file?: string, line?: number, quote?: string, models?: string[], unverified?: boolean, refutedBy?: string}} Issue
 * @typedef {{command: string, before: number | null, after: number | null, ms: number, tail: string}} Check
 * @typedef {{modelId: string, state: string, started: string, ms: number, usage: Usage | null, cost: number | null, currency: string,
 *   estimated?: boolean, failure?: string}} ModelRequest
 * @typedef {{text?: string, issues?: Issue[], checks?: Check[], diff?: string, error?: string, requests?: ModelRequest[]}} Detail
 * @typedef {{checks?: Check[], changes?: {diff: string, applied: boolean}}} Work
 * @typedef {Work & {error?: Problem, warnings: string[], product?: string, output?: string, issues?: Issue[], result?: Work}} Result
 * @typedef {{id: string, ok: boolean, ms: number, degraded: string[], error?: string}} Health
 */

/**
 * @typedef {{input: number | null, output: number | null, cacheRead: number | null, cacheWrite: number | null, known: boolean,
 *   source?: string}} Prices
 * @typedef {{id: string, label: string, baseUrl?: string, protocol: string, envKey?: string}} Preset
 * @typedef {{id: string, label?: string, preset: string, baseUrl: string, protocol: string,
 *   key: {status: string, variable?: string, backend?: string}}} Endpoint
 * @typedef {{id: string, label?: string, endpoint: string, model: string, family: string, prices: Prices, vision?: boolean}} Model
 * @typedef {{id: string, label?: string, kind: string, model?: string, models?: string[], enabled?: boolean,
 *   gate?: {reworkTo: string, maxRounds?: number}, target?: string}} Layer
 * @typedef {{name: string, modelId?: string, fallbackModelId?: string, verifierModelId?: string, toolAllow?: string[]}} Role
 * @typedef {{name: string, modelId: string, fallbackModelId?: string, verifierModelId?: string}} TeamRole
 * @typedef {{language: string, currency: string, agents: boolean, maxRounds: number, mainModelId: string, workerModelId: string,
 *   runBudget: number, dailyBudget: number, timeoutMs: number, waitSeconds: number, maxOutputTokens: number,
 *   sandbox: {mode: string, network: boolean}}} Settings
 * @typedef {{path: string, revision: string, endpoints: Endpoint[], models: Model[], layers: Layer[], roles: Role[],
 *   settings: Settings, warnings: string[]}} Shown
 * @typedef {Shown & {team: TeamRole[], presets: Preset[]}} Config
 * @typedef {{id: string, name?: string, prices?: Prices}} Listed
 * @typedef {{source: string, error?: string, models: Listed[]}} Listing
 */

/**
 * A screen. `enter` starts its loading, which ends when the signal does.
 * @typedef {{title: () => string, enter: (signal: AbortSignal, id: string) => void, view: () => import('./dom.js').Child}} Screen
 */

export {};
