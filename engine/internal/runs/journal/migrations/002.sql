-- The runs that each run builds on. Prune keeps a run for as long as one that it keeps names it here.
CREATE TABLE priors (
  prior_id TEXT NOT NULL,
  run_id   TEXT NOT NULL,
  PRIMARY KEY (prior_id, run_id)
) WITHOUT ROWID;
CREATE INDEX priors_by_run ON priors (run_id);

-- Under schema 1 only a plan's handoff names earlier runs: by its runId, and by the sources of its
-- reports. A source is a path that ends in the run's id, a separator and a file name such as explore.json.
INSERT OR IGNORE INTO priors
SELECT prior.id, later.id
FROM runs AS later
JOIN blobs ON blobs.run_id = later.id AND blobs.name = 'snapshot'
JOIN json_tree(iif(json_valid(CAST(blobs.value AS TEXT)), CAST(blobs.value AS TEXT), '{}'), '$.Prior') AS field
JOIN runs AS prior ON prior.id = CASE field.key
  WHEN 'runId' THEN lower(trim(field.atom))
  WHEN 'path' THEN substr(rtrim(field.atom, 'abcdefghijklmnopqrstuvwxyz.'), -11, 10)
END
WHERE later.tool = 'agent_orchestrate';

-- A large step or blob is stored as chunks, each of which is kept once however many values hold it.
-- Such a row has no value, and a JSON array of chunk ids instead.
ALTER TABLE steps ADD COLUMN chunks TEXT;
ALTER TABLE blobs ADD COLUMN chunks TEXT;

CREATE TABLE chunks (
  id    INTEGER PRIMARY KEY,
  hash  BLOB NOT NULL UNIQUE, -- SHA-256
  value BLOB NOT NULL
);

CREATE TABLE chunk_uses (
  chunk_id INTEGER NOT NULL,
  run_id   TEXT NOT NULL,
  PRIMARY KEY (chunk_id, run_id)
) WITHOUT ROWID;
CREATE INDEX chunk_uses_by_run ON chunk_uses (run_id);

-- The error of a done run is now the conflict that its last apply met. Whether a patch is applied is
-- told by the undo record in the run's folder alone, so the column undoable is no longer used.
UPDATE runs SET error_kind = 'conflict', error_message = coalesce(CAST(blobs.value AS TEXT) ->> '$.error.message', '')
FROM blobs
WHERE blobs.run_id = runs.id AND blobs.name = 'result' AND runs.status = 'done'
  AND runs.tool IN ('team_delegate', 'agent_delegate', 'agent_orchestrate')
  AND iif(json_valid(CAST(blobs.value AS TEXT)), CAST(blobs.value AS TEXT), '{}') ->> '$.error.kind' = 'conflict';
