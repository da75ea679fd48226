// Package released holds today's binary to what each release stored, and to what its docs offered. It has no
// code but its tests. Each release has a folder in testdata, which TestFreeze makes once from that release's
// own binary. A frozen home is never edited to let a change pass: users hold the same data.
package released
