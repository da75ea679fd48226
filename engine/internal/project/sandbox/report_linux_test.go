package sandbox

import (
	"errors"
	"strings"
	"testing"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/sandbox/launcher"
)

func TestReportPromisesOnlyWhatHolds(t *testing.T) {
	all := func(launcher.Backend) error { return nil }
	none := func(launcher.Backend) error { return errors.New("not permitted") }
	noOverlay := func(backend launcher.Backend) error {
		if backend == (launcher.Overlay{}) {
			return errors.New("not permitted")
		}
		return nil
	}
	for _, c := range []struct {
		system      string
		opts        Options
		trial       func(launcher.Backend) error
		want, words string
	}{
		{"linux", Options{}, all, "overlay safe keys offline loopback", ""},
		{"linux", Options{}, noOverlay, "landlock safe keys offline", "not permitted"},
		{"linux", Options{Mode: "copy", Network: true}, all, "landlock safe keys loopback", "sandbox.network"},
		{"linux", Options{ReadPaths: []string{"testdata/*.pem"}}, all, "overlay safe offline loopback", "*.pem"},
		{"linux", Options{ReadPaths: []string{"~"}}, all, "overlay safe offline loopback", "readPaths"},
		{"linux", Options{Env: []string{"NPM_TOKEN=canary"}}, all, "overlay safe offline loopback", "NPM_TOKEN"},
		{"linux", Options{}, none, "none", "sandbox.mode: off"},
		{"darwin", Options{}, all, "seatbelt safe keys offline loopback", "local servers"},
		{"windows", Options{}, all, "none", "sandbox.mode: off"},
		{"windows", Options{Mode: "off"}, all, "off loopback", "not confined"},
	} {
		systems := map[string][]launcher.Backend{"linux": launcher.Confining(), "darwin": {launcher.Seatbelt{}}}
		_, report := choose(candidates(systems[c.system], c.opts.Mode), c.opts, c.trial)
		got := report.Backend
		for i, holds := range []bool{report.WorkspaceSafe, report.KeysHidden, report.NoNetwork, report.Loopback} {
			if holds {
				got += []string{" safe", " keys", " offline", " loopback"}[i]
			}
		}
		text := report.Reason + report.Advice
		refused := fault.KindOf(report.Err()) == fault.Sandbox
		if got != c.want || !strings.Contains(text, c.words) || strings.Contains(text, "canary") || refused != (c.want == "none") {
			t.Errorf("%s %+v: %+v", c.system, c.opts, report)
		}
	}
}
