// The engine's results, as far as the page reads them. They are defined in engine/api and config.

/**
 * @typedef {{kind: string, message: string}} Problem
 * @typedef {{amount: number | null, currency: string, unknownCalls: number, estimatedCalls?: number}} Cost
 * @typedef {{input: number, cacheRead: number, cacheWrite: number, output: number}} Usage
 * @typedef {{usage: Usage, cost: Cost}} Spend
 * @typedef {Spend & {name: string, calls: number}} NamedSpend
 * @typedef {{total: Spend, today: Spend, dailyBudget: number, runBudget: number, days: NamedSpend[],
 *   models: NamedSpend[], day: string, timeZone: string, runs: number, costPerPass: number | null}} Stats
 * @typedef {{name: string, attempts: number, accepted: number, cost: Cost, costPerAccepted: number | null}} ChangeSpend
 */

/**
 * @typedef {{runId: string, tool: string, status: string, verdict?: string, title: string, created: string, cost: Cost,
 *   unproven?: boolean, patch?: string, patchNote?: string, parentRunId?: string}} Run
 * @typedef {{runs: Run[], more: boolean, warnings?: string[], tools: string[], workspaces: string[] | null}} Found
 * @typedef {Spend & {key: string, parent?: string, after?: string[], rework?: boolean, kind: string, name: string,
 *   model?: string, status: string, ms: number, calls: number, runId?: string}} Box
 * @typedef {Run & {workspace?: string, usage: Usage, error?: Problem, ownCap?: number, actions: string[],
 *   appliesAccepted?: boolean, boxes: Box[]}} Graph
 * @typedef {{file?: string, note?: string, text: string, offset?: number, diff?: boolean}} Excerpt
 * @typedef {{task: string, acceptance?: string, reviewed?: Excerpt[], priors: Run[], followUps: Run[],
 *   parent?: string}} Brief `parent` is the task of the batch or the bench that the run is a part of
 * @typedef {{text: string, severity: string, file?: string, line?: number, quote?: string, models?: string[],
 *   unverified?: boolean, refutedBy?: string, test?: string, testSource?: string, testOutput?: string,
 *   reproduced?: boolean, earlier?: number, mended?: boolean | null}} Issue
 * @typedef {{command: string, before: number | null, after: number | null, ms: number, tail: string}} Check
 * @typedef {{command: string, exit: number, ms: number, timedOut?: boolean, output: string}} Output
 * @typedef {{name: string, arguments: string, result: string, failed?: boolean}} Call
 * @typedef {{modelId: string, text?: string, calls?: Call[], ms: number, cutOff?: boolean, rejected?: string}} Turn
 * @typedef {{modelId: string, state: string, started: string, ms: number, usage: Usage | null, cost: number | null,
 *   currency: string, estimated?: boolean, failure?: string}} ModelRequest
 * @typedef {{text?: string, issues?: Issue[], checks?: Check[], diff?: string, error?: string,
 *   requests?: ModelRequest[]}} Detail
 * @typedef {{detail: Detail, outputs: Output[], turns: Turn[], version: string}} BoxContent
 */

/**
 * @typedef {{passed: number, failed: number, skipped: number}} Counts
 * @typedef {{kind: string, file: string, line: number, text: string}} Doubt
 * @typedef {{level: string, fixed: string[], before: Counts | null, after: Counts | null, verifier: {modelId: string,
 *   verdict: string, notes?: string[]} | null, doubts: Doubt[], reason?: string, stillFailing?: string[],
 *   independent?: Independent}} Proof
 * @typedef {{modelId: string, proving: number, guarding: number, withdrawn: number, patchFile?: string}} Independent
 * @typedef {{id: string, runId?: string, accepted: boolean | null, level: string, stat?: {files: number, added: number,
 *   removed: number}, reason?: string}} Task
 * @typedef {{modelId: string, stopReason: string, feedback: string, cost: Cost}} Attempt
 * @typedef {{status: string, summary: string, blocking?: string[], unresolved?: string[], neededFiles?: string[]}}
 *   Report
 * @typedef {Spend & {model: string, text: string, error?: string}} Answer
 * @typedef {{proof?: Proof, checks?: Check[], changes?: {diff: string, patchFile?: string}, canAccept?: boolean,
 *   errors?: string[], warnings?: string[], phases?: Record<string, Report | Report[]>, handoff?: Record<string, Report
 *   | Report[]>}} Work
 * @typedef {Work & {warnings: string[], result?: Work, accepted?: boolean | null, attempts?: Attempt[],
 *   product?: string, output?: string, score?: number | null, summary?: string, issues?: Issue[], prior?: Issue[],
 *   skipped?: {file: string, reason: string, unread?: boolean}[], next?: {tool: string, arguments: {task?: string}},
 *   tasks?: Task[], answers?: Answer[], unsaved?: {modelId: string, text: string}[]}} Result
 * @typedef {{result: Result, outputs: Output[], verification: Detail | null, patch: string, independent: string,
 *   clashes: Record<string, string>}} Evidence `clashes` says why a task could not join, by the key of its box
 * @typedef {{model: string, tried: number, right: number, accepted: number, acceptedWrong: number,
 *   rightNotAccepted: number, cost: Cost, costPerRight: number | null, seconds: number, intervals: {right: [number,
 *   number], costPerRight?: [number, number]}}} BenchModel
 * @typedef {{tasks: {commit: string, subject: string}[] | null, skipped: {commit: string, reason: string}[] | null,
 *   models: BenchModel[] | null, commands?: string[], trials?: Trial[], choice?: {model: string, config: string},
 *   planned?: {models: string[]}, notes?: string[]}} Bench
 * @typedef {{commit: string, model: string, runId: string, accepted: boolean, right: boolean, wrong?: string[]}} Trial
 * @typedef {{id: string, ok: boolean, ms: number, degraded: string[], error?: string}} Health
 */

/**
 * @typedef {{input: number | null, output: number | null, cacheRead: number | null, cacheWrite: number | null,
 *   known: boolean, source?: string, priceDate?: string}} Prices
 * @typedef {{id: string, label: string, baseUrl?: string, protocol: string, envKey?: string, program?: string}} Preset
 * @typedef {{id: string, label?: string, preset: string, baseUrl?: string, protocol: string, command?: string[],
 *   headers?: object, envKey?: string, key: Key}} Endpoint
 * @typedef {{endpoint: string, status: string, variable?: string, backend?: string, origin?: string}} Key
 * @typedef {{id: string, label?: string, endpoint: string, model: string, family: string, prices: Prices,
 *   vision?: boolean}} Model
 * @typedef {{id: string, label?: string, kind: string, model?: string, models?: string[], enabled?: boolean,
 *   gate?: {reworkTo: string, maxRounds?: number}, target?: string}} Layer
 * @typedef {{name: string, modelId?: string, fallbackModelId?: string, verifierModelId?: string, toolAllow?: string[]}}
 *   Role
 * @typedef {{name: string, modelId: string, fallbackModelId?: string, verifierModelId?: string}} TeamRole
 * @typedef {{language: string, currency: string, usdRate: number, agents: boolean, maxRounds: number,
 *   mainModelId: string, workerModelId: string, runBudget: number, dailyBudget: number, timeoutMs: number,
 *   waitSeconds: number, maxOutputTokens: number, sandbox: Sandbox}} Settings
 * @typedef {{mode: string, network: boolean, ports: number[] | null, shell: string, timeoutMs: number,
 *   maxProcesses: number}} Sandbox
 * @typedef {{path: string, commands?: string[], sandbox?: Partial<Sandbox>}} Project
 * @typedef {{section: string, id: string, field: string, file: string, typed: string, saved: string}} Clash
 * @typedef {{path: string, revision: string, endpoints: Endpoint[], models: Model[], layers: Layer[], roles: Role[],
 *   projects: Project[], settings: Settings, automatic: string[], warnings: string[]}} Shown
 * @typedef {Shown & {team: TeamRole[], presets: Preset[], unusedKeys: Key[]}} Config
 * @typedef {{id: string, name?: string, prices?: Prices}} Listed
 * @typedef {{source: string, error?: string, models: Listed[]}} Listing
 */

/**
 * A screen. `enter` starts its loading, which ends when the signal does.
 * @typedef {{title: () => string, enter: (signal: AbortSignal, id: string) => void, view: ()
 *   => import('./dom.js').Child}} Screen
 */

export {};
