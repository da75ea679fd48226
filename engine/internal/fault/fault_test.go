package fault

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"
)

func TestTheOutermostKindCountsAndTheCauseIsKept(t *testing.T) {
	inner := New(Storage, "cannot write %s: %w", "文件", fs.ErrPermission)
	const text = "cannot write 文件: permission denied"
	for _, c := range []struct {
		err  error
		kind Kind
		text string
	}{
		{inner, Storage, text},
		{fmt.Errorf("saving: %w", inner), Storage, "saving: " + text},
		{New(Config, "saving: %w", inner), Config, "saving: " + text},
		{errors.Join(errors.New("first"), inner, New(Guard, "last")), Storage, "first\n" + text + "\nlast"},
		{fs.ErrPermission, Internal, "permission denied"},
	} {
		if KindOf(c.err) != c.kind || c.err.Error() != c.text || !errors.Is(c.err, fs.ErrPermission) {
			t.Errorf("got %s: %v; want %s: %s", KindOf(c.err), c.err, c.kind, c.text)
		}
	}
	if kind := KindOf(nil); kind != Internal {
		t.Errorf("no error is of kind %s", kind)
	}
}
