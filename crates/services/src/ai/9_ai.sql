-- An app with no row has the default limits. Its published copy shares its limits and its usage.
CREATE TABLE ai_limits (
    app              TEXT PRIMARY KEY REFERENCES apps ON DELETE CASCADE,
    day_tokens       INTEGER NOT NULL,
    visitor_requests INTEGER NOT NULL
) STRICT;

-- Only today's rows are kept.
CREATE TABLE ai_usage (
    app      TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    day      TEXT NOT NULL,
    visitor  TEXT NOT NULL, -- a keyed hash that differs each day; empty for a request that names nobody
    requests INTEGER NOT NULL,
    tokens   INTEGER NOT NULL,
    PRIMARY KEY (app, day, visitor)
) STRICT;
