package workspace

// GuideNames are the names of a repository's instructions for agents, in the order in which they are looked for.
var GuideNames = []string{"AGENTS.md", "agents.md", "Agents.md", "CLAUDE.md", "claude.md", "Claude.md"}
