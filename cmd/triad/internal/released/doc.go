// Package released holds today's binary to what each release stored and offered. It has no code but
// its tests. Each release has a folder in testdata, which TestFreeze makes once from that release's
// own binary. A folder is never edited or made again to let a change pass: users hold the same data.
package released
