-- The key of a viewer's own, read-only address for the preview. It is null for editors and the maker.
ALTER TABLE members ADD COLUMN view_key TEXT;
UPDATE members SET view_key = lower(hex(randomblob(13))) WHERE access = 'view';
CREATE UNIQUE INDEX members_by_view_key ON members (view_key) WHERE view_key IS NOT NULL;

-- A user's id, which outlives the user. It is null for links that are older than this column.
ALTER TABLE share_links ADD COLUMN made_by TEXT;

-- For finding the users who share a name.
CREATE INDEX users_by_name ON users (name COLLATE NOCASE);
