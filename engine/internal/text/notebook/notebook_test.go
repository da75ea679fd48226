package notebook

import "testing"

func TestSource(t *testing.T) {
	const book = `{"cells": [{"cell_type": "code", "source": ["a = 1\n", "plot(a)"], "outputs": [{"data": {"image/png": "iVBOR"}}]},
		{"cell_type": "markdown", "source": "# 标题\n"}]}`
	const cells = "# %% [code]\na = 1\nplot(a)\n# %% [markdown]\n# 标题\n"
	for _, c := range []struct{ file, text, want string }{
		{"a.ipynb", book, cells},
		{"A.IPYNB", "\uFEFF" + book, cells},
		{"a.json", book, book},
		{"broken.ipynb", book[1:], book[1:]},
		{"old.ipynb", `{"worksheets": []}`, `{"worksheets": []}`},
	} {
		if got := Source(c.file, c.text); got != c.want {
			t.Errorf("%s: got %q", c.file, got)
		}
	}
}
