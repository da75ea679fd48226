package journal

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"time"
)

// record reads or writes a value as a JSON column. NULL leaves the value as it is.
type record struct{ value any }

func (r record) Value() (driver.Value, error) {
	text, err := json.Marshal(r.value)
	return string(text), err
}

func (r record) Scan(column any) error {
	if column == nil {
		return nil
	}
	text, _ := column.(string)
	if err := json.Unmarshal([]byte(text), r.value); err != nil {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	return nil
}

// millis reads a column of Unix milliseconds. NULL leaves the time as it is.
type millis struct{ time *time.Time }

func (m millis) Scan(column any) error {
	if ms, ok := column.(int64); ok {
		*m.time = time.UnixMilli(ms)
	}
	return nil
}
