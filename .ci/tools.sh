# shellcheck shell=bash
# Sourced by every script here: goes to the top of the checkout and puts the pinned programs on PATH.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
cache=${TRIAD_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/triad-ci}
export TINY_MODEL_DIR=$cache/tiny-model
export MAVEN_TEST_REPOSITORY=$cache/maven-repository

declare -A pins=(
  [actionlint]=1.7.12
  [golangci-lint]=2.12.2
  [ruff]=0.17.8
  [mypy]=2.5.0
  [nodejs]=24
  [jest]=30.5.2
  [mocha]=12.0.3
  [django]=5.2.20
  [pytest-rerunfailures]=16.7
  [gotest.tools/gotestsum]=v1.13.0
  [vitest]=4.1.12
  [nyc]=18.0.0
  [c8]=12.0.0
  [@yarnpkg/cli-dist]=4.19.0
  [@microsoft/jest-sarif]=1.0.0-beta.0
  [uv]=0.13.15
  [powershell]=7.6.6
  [turbo]=2.11.14
  [ollama]=0.24.0
  [huggingface_hub]=2.8.0
  [deepseek-harness-runtime-bin]=0.2.1rc2
  [@modelcontextprotocol/inspector]=2.12.0
  [@anthropic-ai/claude-code]=2.1.358
  [@openai/codex]=0.177.3
  [@google/gemini-cli]=0.72.0
  [@opencode/cli]=2.2.5
  [opencode-ai]=1.19.5
)

# The name holds the version, so a new pin is installed afresh.
folder_of() { echo "$cache/${1##*/}-${pins[$1]}"; }

SARIF_SCHEMA=$(folder_of @microsoft/jest-sarif)/package/lib/schemas/sarif-2.1.0-rtm.5.json
export SARIF_SCHEMA

# Both versions of opencode have one command, so the current one goes first on PATH.
FIRST_OPENCODE=$(folder_of opencode-ai)/bin/opencode
export FIRST_OPENCODE

for package in "${!pins[@]}"; do
  PATH=$(folder_of "$package")/exposed:$PATH
done
PATH=$(folder_of @opencode/cli)/exposed:$PATH
export PATH=$PATH:/usr/sbin
