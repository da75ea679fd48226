// Command empty is an MCP server with nothing in it, against which triad's start-up is measured.
package main

import "github.com/mark3labs/mcp-go/server"

func main() { _ = server.ServeStdio(server.NewMCPServer("empty", "0")) }
