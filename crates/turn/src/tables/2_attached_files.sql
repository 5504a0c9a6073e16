-- Files that are uploaded for the agent to read. The older table `attachments` holds a prompt's images.
CREATE TABLE attached_files (
    number   INTEGER PRIMARY KEY,
    app      TEXT NOT NULL REFERENCES apps ON DELETE CASCADE,
    id       TEXT NOT NULL,
    name     TEXT NOT NULL,
    is_image INTEGER NOT NULL,
    warning  TEXT,
    text     TEXT,
    content  BLOB, -- null once a redaction has found its text in the file
    UNIQUE (app, id)
) STRICT;

-- JSON: a description of each file that came with the prompt.
ALTER TABLE turns ADD COLUMN attachments TEXT NOT NULL DEFAULT '[]';
CREATE INDEX turns_with_attachments ON turns (app, number) WHERE attachments != '[]';
