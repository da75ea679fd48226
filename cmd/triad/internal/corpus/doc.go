// Package corpus puts gamed and honest changes through team_delegate in the built binary, with real
// test runners and a scripted worker. It holds no code but its tests, which need the build tag
// toolchains. testdata/README.md says how to write a case.
package corpus
