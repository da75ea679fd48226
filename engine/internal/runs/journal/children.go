package journal

import "strings"

// A child run is stored with its parent and its place in the column of the operation id, whose unique
// index then finds it and keeps it from being started twice. childMark tells such a value from a caller's.
const childMark = "\x1f"

// notChild is a condition on the table of runs.
const notChild = ` AND substr(operation_id, 1, 1) != char(31)`

func (n NewRun) operation() string {
	if n.Parent == "" {
		return n.OperationID
	}
	return childMark + n.Parent + childMark + n.Place
}

// splitOperation fills in the parent and the place of a child that has just been read.
func (r *Run) splitOperation() {
	if rest, isChild := strings.CutPrefix(r.OperationID, childMark); isChild {
		r.Parent, r.Place, _ = strings.Cut(rest, childMark)
		r.OperationID = ""
	}
}

// Child returns the run that a parent started at a place.
func (s *Store) Child(parentID, place string) (_ Run, found bool, _ error) {
	runs, err := runsByOperation(s.read, NewRun{Parent: parentID, Place: place}.operation())
	if err != nil || len(runs) == 0 {
		return Run{}, false, s.explain(err)
	}
	run, err := s.current(runs[0])
	return run, true, err
}

// Children returns the runs that a parent started, oldest first.
func (s *Store) Children(parentID string) ([]Run, error) {
	prefix := NewRun{Parent: cleanID(parentID)}.operation()
	runs, err := queryRuns(s.read, `WHERE operation_id >= ? AND operation_id < ? AND operation_id != '' ORDER BY id`,
		prefix, prefix+afterAll)
	for i := 0; err == nil && i < len(runs); i++ {
		runs[i], err = s.current(runs[i])
	}
	return runs, s.explain(err)
}
