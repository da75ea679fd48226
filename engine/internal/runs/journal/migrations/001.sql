CREATE TABLE runs (
  id            TEXT PRIMARY KEY,
  tool          TEXT NOT NULL,
  title         TEXT NOT NULL,
  operation_id  TEXT NOT NULL,
  input_hash    TEXT NOT NULL,
  workspace     TEXT NOT NULL,
  status        TEXT NOT NULL,
  owner         TEXT NOT NULL, -- the name of the owner's lock file; empty unless running
  cancel        INTEGER NOT NULL DEFAULT 0,
  verdict       TEXT NOT NULL DEFAULT '',
  passed        INTEGER NOT NULL DEFAULT 0,
  budget        TEXT,
  created       INTEGER NOT NULL, -- times are Unix milliseconds
  updated       INTEGER NOT NULL,
  retry_at      INTEGER,
  error_kind    TEXT NOT NULL DEFAULT '',
  error_message TEXT NOT NULL DEFAULT '',
  undoable      INTEGER NOT NULL DEFAULT 0,
  pruned        INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE UNIQUE INDEX runs_by_operation ON runs (operation_id) WHERE operation_id != '';
CREATE INDEX runs_running ON runs (cancel, owner) WHERE status = 'running';

-- A run's input, snapshot and result, apart from runs so that listing never reads them.
CREATE TABLE blobs (
  run_id TEXT NOT NULL,
  name   TEXT NOT NULL,
  value  BLOB,
  UNIQUE (run_id, name)
);

CREATE TABLE steps (
  run_id TEXT NOT NULL,
  key    TEXT NOT NULL,
  value  BLOB,
  UNIQUE (run_id, key)
);

CREATE TABLE nodes (
  seq    INTEGER PRIMARY KEY,
  run_id TEXT NOT NULL,
  key    TEXT NOT NULL,
  record TEXT NOT NULL, -- JSON
  detail BLOB,
  UNIQUE (run_id, key)
);

-- The ledger: one row for each HTTP request, from its hold onwards.
CREATE TABLE requests (
  id     INTEGER PRIMARY KEY,
  run_id TEXT NOT NULL,
  node   TEXT NOT NULL,
  held   INTEGER NOT NULL,
  record TEXT NOT NULL -- JSON
);
CREATE INDEX requests_by_run ON requests (run_id);

-- Running totals of the ledger for each run, session, day, and model on a day.
CREATE TABLE accounts (
  name   TEXT PRIMARY KEY,
  record TEXT NOT NULL -- JSON
) WITHOUT ROWID;

CREATE TABLE learnt (
  key   TEXT PRIMARY KEY,
  value BLOB NOT NULL
) WITHOUT ROWID;
