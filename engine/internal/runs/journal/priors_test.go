package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"triad/engine/internal/fault"
)

func finished(t *testing.T, s *Store, ending Ending, priors ...string) string {
	t.Helper()
	run, owner, err := s.Start(NewRun{Priors: priors})
	check(t, err)
	check(t, owner.Finish(ending))
	return run.ID
}

func TestPruneKeepsWhatAKeptRunBuildsOn(t *testing.T) {
	s := open(t, t.TempDir())
	done := Ending{Status: Done}
	first := finished(t, s, done)
	second := finished(t, s, done, " "+strings.ToUpper(first))
	finished(t, s, Ending{Status: Paused}, second)
	spent := finished(t, s, done)
	finished(t, s, done, spent, first)

	pruned, err := s.Prune(PruneOptions{})
	check(t, err)
	equal(t, len(pruned.RunIDs), 2)
	equal(t, get(t, s, first).Pruned || get(t, s, second).Pruned, false)
	_, _, err = s.Start(NewRun{Priors: []string{spent}})
	wantFault(t, err, fault.NotFound, spent, "pruned")
}

func TestSchemaOneKeepsItsPriorsConflictsAndLargeSteps(t *testing.T) {
	home := t.TempDir()
	schema, err := os.ReadFile("migrations/001.sql")
	check(t, err)
	script := string(schema) + fmt.Sprintf(`PRAGMA application_id = %d; PRAGMA user_version = 1;`, applicationID)
	for i, plan := range []string{
		`{"Prior":{}}`, `{"Prior":{}}`, `{"Prior":{}}`, `not JSON`,
		`{"Prior":{"runId":" R000000000","explore":{"source":{"path":"/runs/home/runs/r000000001/explore.json"}},
			"impl":[{"source":{"path":"C:\\home\\runs\\r000000002\\implement.json"}}]}}`,
	} {
		script += fmt.Sprintf(`INSERT INTO runs (id, tool, title, operation_id, input_hash, workspace, status, owner, created, updated)
			VALUES ('r00000000%d', 'agent_orchestrate', '', '', '', '', iif(%[1]d = 4, 'paused', 'done'), '', 0, 0);
			INSERT INTO blobs VALUES ('r00000000%[1]d', 'snapshot', CAST('%s' AS BLOB));`, i, plan)
	}
	script += `INSERT INTO steps VALUES ('r000000004', '/large', zeroblob(100000));
		INSERT INTO blobs VALUES ('r000000000', 'result', CAST('{"error":{"kind":"conflict","message":"a.go changed"}}' AS BLOB)),
			('r000000001', 'result', CAST('{"error":null}' AS BLOB)), ('r000000002', 'result', CAST('not JSON' AS BLOB));`
	execute(t, filepath.Join(home, "triad.db"), script)

	s := open(t, home)
	pruned, err := s.Prune(PruneOptions{})
	check(t, err)
	equal(t, len(pruned.RunIDs), 1)
	equal(t, get(t, s, "r000000003").Pruned, true)
	equal(t, get(t, s, "r000000000").ErrorMessage+get(t, s, "r000000001").ErrorKind, "a.go changed")
	large, _, err := s.Step("r000000004", "/large")
	check(t, err)
	equal(t, len(large), 100000)
}
