package journal

import (
	"database/sql"
	"slices"
	"strings"
	"time"
)

// ChangeRun is a run in which a worker tried to make a change. One that has stopped counts, since it was paid for.
type ChangeRun struct {
	Run
	// Workers are the models that tried, in order. The last one made the change that the run ended with.
	Workers []Worker
	// Working is what the workers' own requests took, and Verifying what judging their work did.
	Working, Verifying Sum
}

// Worker is one model's part in a run. Its spend includes the other requests from its first to the next worker's.
type Worker struct {
	Endpoint, Model string
	Attempts        int
	Spend           Sum
}

// Sum adds up requests in any currencies.
type Sum struct{ account account }

// Add adds another sum.
func (s *Sum) Add(other Sum) { s.account.add(other.account) }

// In states the sum in the currency of caps.
func (s Sum) In(caps Limits) Totals { return s.account.totalsIn(caps.denomination()) }

// helperKinds are the kinds of box that neither make a change nor judge one.
var helperKinds = []string{"visioner", "explorer", "researcher", "scribe"}

const changeRequests = `SELECT runs.id, requests.record, nodes.record ->> 'kind' FROM runs
	JOIN requests ON requests.run_id = runs.id AND NOT held
	JOIN nodes ON nodes.run_id = runs.id AND nodes.key = requests.node
	WHERE runs.id >= ?1 AND created >= ?2 AND status <> 'running' AND tool IN (SELECT value FROM json_each(?3))
	ORDER BY runs.id, requests.id`

// ChangeRuns returns such runs of some tools over the last days, or all for zero. A pruned run has lost
// its boxes, and is left out.
func (s *Store) ChangeRuns(days int, caps Limits, tools []string) ([]ChangeRun, error) {
	now, _, err := s.homeTime(s.read, caps)
	if err != nil {
		return nil, s.explain(err)
	}
	s.writer.flush()
	since := firstDay(now, days).UnixMilli()
	tallies := map[string]*changeTally{}
	err = s.read.each(func(rows *sql.Rows) error {
		var id, kind string
		var e entry
		if err := rows.Scan(&id, record{&e}, &kind); err != nil {
			return err
		}
		if tallies[id] == nil {
			tallies[id] = &changeTally{attempts: map[[3]string]bool{}}
		}
		tallies[id].add(e, kind)
		return nil
	}, changeRequests, formatID(since), since, record{tools})
	if err != nil {
		return nil, s.explain(err)
	}
	runs, err := queryRuns(s.read, `WHERE id >= ? AND tool IN (SELECT value FROM json_each(?))`, formatID(since),
		record{tools})
	var changes []ChangeRun
	for _, run := range runs {
		if tally := tallies[run.ID]; tally != nil && len(tally.Workers) > 0 {
			tally.Run = run
			tally.Workers[0].Spend.Add(tally.early)
			changes = append(changes, tally.ChangeRun)
		}
	}
	return changes, s.explain(err)
}

// changeTally sums one run's requests, in their order.
type changeTally struct {
	ChangeRun
	// attempts holds the place, the endpoint and the model of each attempt so far.
	attempts map[[3]string]bool
	// early is what was spent before any worker was asked.
	early Sum
}

func (t *changeTally) add(e entry, kind string) {
	if e.State != Settled {
		return
	}
	spend := Sum{e.spend()}
	attempt, _, byWorker := strings.Cut(e.Node, "/worker/")
	switch {
	case slices.Contains(helperKinds, kind):
	case byWorker && kind != "reviewer" && kind != "tester":
		t.Working.Add(spend)
		t.noteAttempt(attempt, e)
	default:
		t.Verifying.Add(spend)
	}
	if len(t.Workers) == 0 {
		t.early.Add(spend)
		return
	}
	t.Workers[len(t.Workers)-1].Spend.Add(spend)
}

func (t *changeTally) noteAttempt(place string, e entry) {
	last := len(t.Workers) - 1
	if last < 0 || t.Workers[last].Endpoint != e.Endpoint || t.Workers[last].Model != e.Model {
		t.Workers = append(t.Workers, Worker{Endpoint: e.Endpoint, Model: e.Model})
		last++
	}
	key := [3]string{place, e.Endpoint, e.Model}
	if !t.attempts[key] {
		t.attempts[key] = true
		t.Workers[last].Attempts++
	}
}

// firstDay is the start of a period of days that ends with today. Zero days are the whole history.
func firstDay(now time.Time, days int) time.Time {
	if days > 0 && days < int(now.Unix()/(24*60*60)) {
		return midnight(now, 1-days)
	}
	return time.UnixMilli(0)
}
