package admin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"triad/engine/internal/testkit"
)

// listing is a feed of OpenAI's models, all at one price, with as many more as fillers says.
func listing(price float64, fillers int, ids ...string) string {
	for i := range fillers {
		ids = append(ids, fmt.Sprint("filler-", i))
	}
	for i, id := range ids {
		ids[i] = fmt.Sprintf(`{"id": %q, "prices": {"input_mtok": %v, "output_mtok": %[2]v}}`, id, price)
	}
	return `[{"id": "openai", "models": [` + strings.Join(ids, ",") + `]}]`
}

func TestAnOldCopyOfTheFeedIsNeverPreferredToANewerPrice(t *testing.T) {
	t.Parallel()
	const model, newest = "gpt-5.6-sol", "gpt-6.2-sol"
	kit := testkit.New(t, "models: [{id: sol, endpoint: openai, model: "+model+"}]", ok)
	builtIn, file, today := outputPrice(kit, "sol"), filepath.Join(t.TempDir(), "data.json"), time.Now()
	longAgo := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		name, feed    string
		saved         time.Time
		want, refusal string
	}{
		{"saved long ago", listing(20, 0, model), longAgo, builtIn, ""},
		{"copied today, without today's models", listing(20, 9, model), today, builtIn, ""},
		{"a current one", listing(21, 20, model, newest), today, "21", ""},
		{"saved before the stored one", listing(22, 20, model, newest), longAgo, "21", "older"},
		{"without the stored one's models", listing(23, 9, model, newest), today, "21", "older"},
	} {
		kit.Must(os.WriteFile(file, []byte(c.feed), 0o600))
		kit.Must(os.Chtimes(file, c.saved, c.saved))
		_, err := kit.Engine.UpdatePrices(kit.Context(), file, false)
		if got := outputPrice(kit, "sol"); got != c.want || (err == nil) != (c.refusal == "") {
			t.Errorf("%s: got the price %s and the error %v, want %s and %q", c.name, got, err, c.want, c.refusal)
		}
	}
}
