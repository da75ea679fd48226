// Package e2e tests and benchmarks the built binary as a host uses it: over MCP on stdio, with real
// processes, signals and files. It holds no code but its tests.
package e2e
