-- The schedules of the release that a published copy serves.
CREATE TABLE schedules (
    app        TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    name       TEXT NOT NULL,
    cron       TEXT NOT NULL,
    time_zone  TEXT NOT NULL,
    path       TEXT NOT NULL,
    due_at     INTEGER,          -- null if it has no time to come
    planned_at INTEGER NOT NULL, -- when `due_at` was worked out. A later time shows that the clock was set back
    PRIMARY KEY (app, name)
) STRICT;

CREATE TABLE schedule_runs (
    id         INTEGER PRIMARY KEY,
    app        TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    name       TEXT NOT NULL,
    due_at     INTEGER,          -- null for "Run now"
    started_at INTEGER NOT NULL,
    missed     INTEGER NOT NULL, -- the earlier times that this run stands for
    attempts   INTEGER NOT NULL,
    status     TEXT NOT NULL,
    retry_at   INTEGER,
    answer     TEXT NOT NULL,
    UNIQUE (app, name, due_at)
) STRICT;
CREATE INDEX schedule_runs_to_retry ON schedule_runs (retry_at) WHERE retry_at IS NOT NULL;
