-- The charges and refunds that the ledger has counted. An app may report one again, as after its data was put back.
CREATE TABLE counted_payments (
    app TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    key TEXT NOT NULL,
    PRIMARY KEY (app, key)
) STRICT;
