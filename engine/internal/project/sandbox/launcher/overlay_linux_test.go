//go:build amd64 || arm64

package launcher

import (
	"os"
	"strings"
	"testing"
)

func TestAppArmorAdviceNamesThisBinary(t *testing.T) {
	self, _ := os.Executable()
	if advice := overlayAdvice("1\n"); !strings.Contains(advice, `profile triad "`+self+`"`) || !strings.Contains(advice, "userns,") {
		t.Error(advice)
	}
	if advice := overlayAdvice("0\n"); strings.Contains(advice, "AppArmor") {
		t.Error(advice)
	}
}
