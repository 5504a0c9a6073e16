-- One row for each day, in UTC, on which the site had a visit. Nothing here says who came.
CREATE TABLE site_visits (
    app       TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    day       TEXT NOT NULL,
    views     INTEGER NOT NULL,
    visitors  INTEGER NOT NULL,
    pages     TEXT NOT NULL, -- JSON: [[path, views], ...]
    referrers TEXT NOT NULL, -- JSON: [[host, views], ...]
    PRIMARY KEY (app, day)
) STRICT;

-- One row for each group of errors. The text, the path and the release are those of the latest.
CREATE TABLE site_errors (
    id       INTEGER PRIMARY KEY AUTOINCREMENT, -- never used again, since a prompt may name it
    app      TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    kind     TEXT NOT NULL,
    message  TEXT NOT NULL,
    stack    TEXT NOT NULL,
    path     TEXT,
    release  INTEGER NOT NULL,
    count    INTEGER NOT NULL,
    first_at INTEGER NOT NULL,
    last_at  INTEGER NOT NULL
) STRICT;
CREATE INDEX site_errors_by_app ON site_errors (app, kind, last_at);
