-- What only a shared store has. The crate `store` uses these tables.

-- Its one row. The id is part of every object's key, so two stores in one bucket leave each other alone.
CREATE TABLE store (
    id         TEXT NOT NULL,
    has_bucket BOOLEAN NOT NULL
);
INSERT INTO store VALUES (left(gen_random_uuid()::text, 8), FALSE);

-- A server gets a new row each time that it joins. Deleting the row frees its leases.
CREATE TABLE servers (
    id            TEXT PRIMARY KEY,
    url           TEXT NOT NULL,
    disk          TEXT NOT NULL, -- names its data folder, which may outlive the process
    is_draining   BOOLEAN NOT NULL,
    seen_at       TIMESTAMPTZ NOT NULL,
    lease_timeout INTERVAL NOT NULL
);

-- The servers that a message did not reach.
CREATE TABLE missed_messages (
    server TEXT PRIMARY KEY REFERENCES servers ON DELETE CASCADE
);

-- An app's published copy goes by the app's row. A new app has its row before it is in `apps`.
CREATE TABLE leases (
    app    TEXT PRIMARY KEY,
    server TEXT REFERENCES servers ON DELETE SET NULL,
    epoch  BIGINT NOT NULL UNIQUE,
    disk   TEXT NOT NULL -- of the last holder
);
CREATE INDEX leases_of_server ON leases (server) WHERE server IS NOT NULL;
CREATE SEQUENCE epochs;

-- Every write of an app begins with this. The lease cannot change hands until that transaction has ended.
CREATE FUNCTION lock_lease(held BIGINT) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM leases WHERE epoch = held AND server IS NOT NULL FOR UPDATE;
    IF NOT FOUND THEN
        RAISE 'the lease of epoch % has ended', held USING ERRCODE = 'TB001';
    END IF;
END $$;

-- The files of each app's folder that are in the bucket.
CREATE TABLE objects (
    app   TEXT NOT NULL,
    path  TEXT NOT NULL,
    key   TEXT NOT NULL UNIQUE,
    bytes BIGINT NOT NULL,
    PRIMARY KEY (app, path)
);
