package journal

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"slices"
	"time"
)

// AuthorStats sums the finished runs in which one model was the first to be asked for a change.
type AuthorStats struct {
	ModelStats
	Runs, Passed int
}

// firstAuthors gives each run's first request in a box that is not of the kinds which write nothing.
const firstAuthors = `SELECT passed, accounts.record, requests.record FROM runs
	JOIN accounts ON accounts.name = '` + runAccounts + `' || runs.id
	JOIN requests ON requests.id = (SELECT min(requests.id) FROM requests JOIN nodes ON nodes.run_id = requests.run_id AND nodes.key = requests.node
		WHERE requests.run_id = runs.id AND nodes.record ->> 'kind' NOT IN (SELECT value FROM json_each(?3)))
	WHERE runs.id >= ?1 AND created >= ?4 AND status = 'done' AND tool IN (SELECT value FROM json_each(?2))`

// Authors sums the runs of some tools over the last days, or all for zero, in the currency of caps. A
// pruned run has lost its boxes, and is left out.
func (s *Store) Authors(days int, caps Limits, tools, readOnlyKinds []string) ([]AuthorStats, error) {
	now, _, err := s.homeTime(s.read, caps)
	if err != nil {
		return nil, s.explain(err)
	}
	s.writer.flush()
	since := firstDay(now, days).UnixMilli()
	toolList, _ := json.Marshal(tools) // lists of strings always encode
	kindList, _ := json.Marshal(readOnlyKinds)
	sums, authors := accountSet[[2]string]{}, map[[2]string]AuthorStats{}
	err = s.read.each(func(rows *sql.Rows) error {
		var (
			passed int
			spend  account
			first  Request
		)
		err := rows.Scan(&passed, record{&spend}, record{&first})
		name := [2]string{first.Endpoint, first.Model}
		sums.add(name, spend)
		authors[name] = AuthorStats{Runs: authors[name].Runs + 1, Passed: authors[name].Passed + passed}
		return err
	}, firstAuthors, formatID(since), string(toolList), string(kindList), since)
	var all []AuthorStats
	for name, author := range authors {
		author.ModelStats = ModelStats{name[0], name[1], sums[name].totalsIn(caps.denomination())}
		all = append(all, author)
	}
	slices.SortFunc(all, func(a, b AuthorStats) int {
		return cmp.Or(cmp.Compare(b.Runs, a.Runs), cmp.Compare(a.Endpoint, b.Endpoint), cmp.Compare(a.Model, b.Model))
	})
	return all, s.explain(err)
}

// firstDay is the start of a period of days that ends with today. Zero days are the whole history.
func firstDay(now time.Time, days int) time.Time {
	if days > 0 && days < int(now.Unix()/(24*60*60)) {
		return midnight(now, 1-days)
	}
	return time.UnixMilli(0)
}
