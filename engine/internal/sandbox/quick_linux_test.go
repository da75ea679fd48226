//go:build !toolchains

package sandbox

// The build tag `toolchains` runs the real projects as nobody too.
const skippedAsNobody = "^TestProject"
