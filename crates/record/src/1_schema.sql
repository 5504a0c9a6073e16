CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE apps (
    id             TEXT PRIMARY KEY,
    name           TEXT NOT NULL,
    preview_key    TEXT NOT NULL UNIQUE,
    is_tour        INTEGER NOT NULL,
    created_at     INTEGER NOT NULL, -- times are milliseconds since 1970
    updated_at     INTEGER NOT NULL,
    -- The stack is the line from the first version to tip.
    head           TEXT NOT NULL,
    tip            TEXT NOT NULL,
    -- The working snapshot, as snapshots in the private store.
    unsaved        TEXT,
    extras         TEXT,
    data           TEXT NOT NULL, -- JSON: the snapshot of each store, and which of them the sandbox lacks
    sandbox        TEXT,
    packages_stale INTEGER NOT NULL,
    -- What a crash may have left half done on the sandbox's disk: a move's steps, or a turn.
    intent         BLOB,
    open_turn      TEXT,
    -- Set first, so that a deletion that is cut short is finished at the next start.
    deleted        INTEGER NOT NULL,
    -- The machine went down with the sandbox running, and its disk has not been checked since.
    disk_suspect   INTEGER NOT NULL,
    agent          TEXT NOT NULL,
    neon_project   TEXT
) STRICT;
CREATE INDEX apps_unfinished ON apps (id) WHERE intent IS NOT NULL OR open_turn IS NOT NULL OR deleted;

-- Apps that are marked as deleted, but are kept whole until they leave this table.
CREATE TABLE bin (
    app TEXT PRIMARY KEY REFERENCES apps ON DELETE CASCADE,
    at  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE versions (
    app          TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    number       INTEGER NOT NULL,
    sha          TEXT NOT NULL,
    parent       TEXT,
    kind         TEXT NOT NULL,
    message      TEXT NOT NULL,
    created_at   INTEGER NOT NULL,
    turn         TEXT,
    name         TEXT,
    bookmarked   INTEGER NOT NULL,
    was_on_stack INTEGER NOT NULL,
    PRIMARY KEY (app, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE remotes (
    app       TEXT PRIMARY KEY REFERENCES apps ON DELETE CASCADE,
    url       TEXT NOT NULL,
    branch    TEXT NOT NULL,
    sealed    TEXT, -- the token
    each_turn INTEGER NOT NULL,
    squash    INTEGER NOT NULL,
    pushed    TEXT, -- the branch's tip after the last push that worked
    last_push TEXT NOT NULL -- JSON
) STRICT;

-- Null leaves it to detection.
CREATE TABLE run_choices (
    app             TEXT PRIMARY KEY REFERENCES apps ON DELETE CASCADE,
    package_manager TEXT,
    dev_command     TEXT
) STRICT;

CREATE TABLE operations (
    app      TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    id       INTEGER NOT NULL,
    kind     TEXT NOT NULL,
    old_head TEXT,
    new_head TEXT NOT NULL,
    saved    TEXT,
    at       INTEGER NOT NULL,
    PRIMARY KEY (app, id)
) STRICT, WITHOUT ROWID;

-- Append-only. A version's newest row for a store is what it last saw there.
CREATE TABLE data_snapshots (
    id       INTEGER PRIMARY KEY,
    app      TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    version  TEXT NOT NULL,
    store    TEXT NOT NULL,
    device   TEXT NOT NULL, -- empty but for browser storage
    snapshot TEXT, -- null if the store was empty
    by_turn  INTEGER NOT NULL, -- the turn that made this version changed the store
    at       INTEGER NOT NULL
) STRICT;
CREATE INDEX data_snapshots_of_version ON data_snapshots (app, version, store, device);
CREATE INDEX data_of_devices ON data_snapshots (app, device, snapshot) WHERE store = 'browser';
CREATE INDEX data_changed_by_turns ON data_snapshots (app, store, device, version) WHERE by_turn;

-- The browsers that hold an app's localStorage, sessionStorage and IndexedDB.
CREATE TABLE devices (
    app   TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    id    TEXT NOT NULL,
    state TEXT NOT NULL, -- JSON: a `Device`
    PRIMARY KEY (app, id)
) STRICT, WITHOUT ROWID;

-- What a device holds, where that is newer than its latest snapshot.
CREATE TABLE working_copies (
    app    TEXT NOT NULL,
    device TEXT NOT NULL,
    image  TEXT NOT NULL,
    PRIMARY KEY (app, device),
    FOREIGN KEY (app, device) REFERENCES devices ON DELETE CASCADE
) STRICT;

-- Turns whose code loads browser storage in a new way. An open page reloads as it crosses one.
CREATE TABLE rereading_turns (
    app  TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    turn TEXT NOT NULL,
    PRIMARY KEY (app, turn)
) STRICT, WITHOUT ROWID;

CREATE TABLE turns (
    number      INTEGER PRIMARY KEY, -- a queued turn gets a new one when it begins
    app         TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    id          TEXT NOT NULL,
    status      TEXT NOT NULL,
    base        TEXT NOT NULL,
    sha         TEXT,
    recording   INTEGER NOT NULL,
    images      INTEGER NOT NULL,
    created_at  INTEGER NOT NULL,
    finished_at INTEGER,
    -- The agent's state folder after the turn, and the ACP session in it.
    agent       TEXT NOT NULL,
    memory      TEXT,
    session     TEXT,
    checks      TEXT NOT NULL,
    error       TEXT,
    answer      TEXT NOT NULL, -- the end of what the agent said, for agents that have no memory of it
    mode        TEXT NOT NULL,
    repairs     INTEGER NOT NULL,
    usage       TEXT NOT NULL,
    forgotten   INTEGER NOT NULL, -- a new conversation has begun since
    prompt      TEXT NOT NULL,
    UNIQUE (app, id)
) STRICT;
CREATE INDEX turns_of_app ON turns (app, number);
CREATE INDEX turns_running ON turns (app) WHERE status = 'running';
CREATE INDEX turns_waiting ON turns (app, number) WHERE status IN ('queued', 'held');

CREATE TABLE attachments (
    app        TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    turn       TEXT NOT NULL,
    position   INTEGER NOT NULL,
    media_type TEXT NOT NULL,
    content    BLOB NOT NULL,
    PRIMARY KEY (app, turn, position)
) STRICT;

CREATE TABLE events (
    app  TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    id   INTEGER NOT NULL,
    turn TEXT,
    body TEXT NOT NULL, -- the event as it is streamed
    PRIMARY KEY (app, id)
) STRICT;

-- What the checks found in a version.
CREATE TABLE reports (
    app       TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    version   TEXT NOT NULL,
    faults    TEXT NOT NULL,
    thumbnail BLOB, -- a digest in `thumbnails`
    PRIMARY KEY (app, version)
) STRICT, WITHOUT ROWID;

-- Versions that look the same share a row.
CREATE TABLE thumbnails (
    app    TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    digest BLOB NOT NULL,
    webp   BLOB NOT NULL,
    PRIMARY KEY (app, digest)
) STRICT;

CREATE TABLE secrets (
    app        TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    name       TEXT NOT NULL,
    sealed     TEXT NOT NULL,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (app, name)
) STRICT;

-- A redaction is published, and what held the text may still be on the disk. A row outlives its app.
CREATE TABLE purges (
    app TEXT PRIMARY KEY
) STRICT;

-- The apps that have email.
CREATE TABLE audiences (
    app          TEXT PRIMARY KEY REFERENCES apps ON DELETE CASCADE,
    segment      TEXT, -- the list's copy at Resend
    mirror_error TEXT
) STRICT;

CREATE TABLE contacts (
    app        TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    email      TEXT NOT NULL,
    name       TEXT,
    subscribed INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (app, email)
) STRICT, WITHOUT ROWID;

CREATE TABLE mails (
    id         INTEGER PRIMARY KEY,
    app        TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    at         INTEGER NOT NULL,
    status     TEXT NOT NULL,
    delivered  INTEGER NOT NULL,
    error      TEXT,
    key        TEXT, -- the app's own, so that it can try again safely
    copies     INTEGER NOT NULL,
    recipients TEXT NOT NULL,
    subject    TEXT NOT NULL,
    reply_to   TEXT,
    text       TEXT,
    html       TEXT
) STRICT;
CREATE INDEX mails_of_app ON mails (app, at, copies);
CREATE INDEX mails_by_key ON mails (app, key) WHERE key IS NOT NULL;

-- The ledger: what cannot be undone, counted for each turn, and for each head between turns.
CREATE TABLE effects (
    id    INTEGER PRIMARY KEY,
    app   TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    head  TEXT NOT NULL,
    turn  TEXT NOT NULL, -- empty between turns
    kind  TEXT NOT NULL,
    count INTEGER NOT NULL,
    UNIQUE (app, head, turn, kind)
) STRICT;

-- A row outlives its app, so that deleting an app does not refill the day's budget or quota.
CREATE TABLE spending (
    day           TEXT NOT NULL,
    app           TEXT NOT NULL,
    requests      INTEGER NOT NULL,
    input_tokens  INTEGER NOT NULL,
    cached_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cost          REAL,
    user          TEXT NOT NULL, -- whose app it was then
    PRIMARY KEY (day, user, app)
) STRICT, WITHOUT ROWID;
CREATE INDEX spending_of_app ON spending (app);

-- An app's public address.
CREATE TABLE sites (
    app      TEXT PRIMARY KEY REFERENCES apps ON DELETE CASCADE,
    name     TEXT NOT NULL UNIQUE,
    live     INTEGER, -- the number of the release that visitors get; null while offline
    password TEXT -- JSON: its salt and hash; null for a public site
) STRICT, WITHOUT ROWID;

CREATE TABLE releases (
    app        TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    number     INTEGER NOT NULL,
    sha        TEXT NOT NULL,
    has_server INTEGER NOT NULL,
    bytes      INTEGER NOT NULL,
    built_at   INTEGER NOT NULL,
    live_at    INTEGER,
    runs_as    TEXT, -- the live side's version that holds it, once it has run there
    files      TEXT NOT NULL, -- JSON: each path, and which file in the app's `releases` folder it is
    PRIMARY KEY (app, number)
) STRICT;

-- A published server runs as a hidden app, which has its own sandbox, data and secrets.
CREATE TABLE live_sides (
    app     TEXT PRIMARY KEY REFERENCES apps ON DELETE CASCADE,
    owner   TEXT NOT NULL UNIQUE REFERENCES apps,
    settled TEXT NOT NULL -- its head after the last whole switch; any other head is a switch cut short
) STRICT, WITHOUT ROWID;

-- More host names of a site.
CREATE TABLE domains (
    name TEXT PRIMARY KEY,
    app  TEXT NOT NULL REFERENCES apps ON DELETE CASCADE
) STRICT, WITHOUT ROWID;

-- More keys to an app's preview.
CREATE TABLE share_links (
    key        TEXT PRIMARY KEY,
    app        TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    name       TEXT NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE users (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    email      TEXT,
    role       TEXT NOT NULL,
    disabled   INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    identity   TEXT UNIQUE, -- an OIDC issuer, and its subject
    quota      TEXT -- JSON; null leaves it to the role
) STRICT;
INSERT INTO users VALUES ('owner', 'Owner', NULL, 'owner', FALSE, unixepoch() * 1000, NULL, NULL);

-- Only digests are kept: of the token, and of the cookie that it is exchanged for.
CREATE TABLE tokens (
    id            TEXT PRIMARY KEY,
    user          TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    digest        BLOB NOT NULL UNIQUE,
    cookie_digest BLOB NOT NULL UNIQUE,
    kind          TEXT NOT NULL,
    name          TEXT NOT NULL,
    created_at    INTEGER NOT NULL,
    used_at       INTEGER,
    expires_at    INTEGER
) STRICT;
CREATE INDEX tokens_of_user ON tokens (user);

CREATE TABLE invites (
    id         TEXT PRIMARY KEY,
    digest     BLOB NOT NULL UNIQUE,
    note       TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;

-- Who can reach an app: its maker, and those that it is shared with. A live side goes by its app's rows.
CREATE TABLE members (
    app    TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    user   TEXT NOT NULL REFERENCES users,
    access TEXT NOT NULL,
    PRIMARY KEY (app, user)
) STRICT, WITHOUT ROWID;
CREATE UNIQUE INDEX one_maker ON members (app) WHERE access = 'own';
CREATE INDEX members_by_user ON members (user, access);

-- How full an app's sandbox was when it was last asked. It counts for as long as the app has that sandbox.
CREATE TABLE sandbox_sizes (
    app     TEXT PRIMARY KEY REFERENCES apps ON DELETE CASCADE,
    sandbox TEXT NOT NULL,
    bytes   INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
