//go:build toolchains

package sandbox

const skippedAsNobody = "^$"
