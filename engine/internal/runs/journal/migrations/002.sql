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
