package journal

import (
	"bytes"
	"encoding/json"
	"time"

	"triad/engine/internal/fault"
)

// Node is one box of a run's call graph.
type Node struct {
	Key     string          `json:"key"`
	Parent  string          `json:"parent,omitempty"`
	Kind    string          `json:"kind,omitempty"`
	Name    string          `json:"name,omitempty"`
	Model   string          `json:"model,omitempty"`
	Status  string          `json:"status,omitempty"`
	After   []string        `json:"after,omitempty"`
	Rework  bool            `json:"rework,omitempty"`
	Started time.Time       `json:"started,omitzero"`
	Ended   time.Time       `json:"ended,omitzero"`
	Detail  json.RawMessage `json:"detail,omitempty"`
}

// PutNode adds a node, or replaces the whole of it in its place. It does not wait for the disk, so a
// failure to write is returned by the next call.
func (o *Owner) PutNode(node Node) error {
	if o.ended.Load() {
		return o.endedError()
	}
	detail := bytes.Clone(o.Secrets.JSON(node.Detail))
	node.Detail = nil
	box, err := record{node}.Value()
	if err != nil {
		return err
	}
	err = o.store.writer.later(func(tx *statements) error {
		return tx.exec(`INSERT INTO nodes (run_id, key, record, detail) VALUES (?, ?, ?, ?)
			ON CONFLICT DO UPDATE SET record = excluded.record, detail =
				excluded.detail`, o.runID, node.Key, box, detail)
	}, func(err error) { o.lostNode.Store(&err) })
	if lost := o.lostNode.Swap(nil); lost != nil {
		err = *lost
	}
	return o.store.explain(err)
}

// Nodes returns a run's nodes without their Detail, in the order first seen. A pruned run has none.
func (s *Store) Nodes(runID string) ([]Node, error) {
	s.writer.flush()
	nodes, err := collect(s.read, func(n *Node) []any { return []any{record{n}} },
		`SELECT record FROM nodes WHERE run_id = ? ORDER BY seq`, cleanID(runID))
	if err == nil && len(nodes) == 0 {
		_, err = storedRun(s.read, runID)
	}
	return nodes, s.explain(err)
}

// Node returns one node with its Detail.
func (s *Store) Node(runID, key string) (Node, error) {
	s.writer.flush()
	var node Node
	found, err := s.read.row(`SELECT record, detail FROM nodes WHERE run_id = ? AND key = ?`, cleanID(runID), key).
		into(record{&node}, (*[]byte)(&node.Detail))
	if err != nil || found {
		return node, s.explain(err)
	}
	run, err := unprunedRun(s.read, runID)
	if err != nil {
		return Node{}, s.explain(err)
	}
	return Node{}, fault.New(fault.NotFound, "run %s has no step %.80q; `triad runs show %[1]s` lists its steps",
		run.ID, key)
}
