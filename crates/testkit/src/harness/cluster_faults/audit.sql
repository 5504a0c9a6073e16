-- Logs who wrote each of an app's rows, and who held its lease as that transaction committed.
CREATE SCHEMA audit;

CREATE TABLE audit.writes (
    id     bigint GENERATED ALWAYS AS IDENTITY,
    app    text NOT NULL,
    target text NOT NULL,
    writer text NOT NULL,
    holder text,
    epoch  bigint
);

-- Its argument names the column that holds the app's id.
CREATE FUNCTION audit.log_write() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    written text := to_jsonb(coalesce(NEW, OLD)) ->> TG_ARGV[0];
BEGIN
    INSERT INTO audit.writes (app, target, writer, holder, epoch)
    SELECT written, TG_TABLE_NAME, current_setting('application_name'), 'takeback ' || servers.url, leases.epoch
    FROM (SELECT) AS one_row
    LEFT JOIN leases ON leases.app = written
    LEFT JOIN servers ON servers.id = leases.server;
    RETURN NULL;
END $$;

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY '{apps, versions, operations, turns, releases, secrets}'::text[] LOOP
        EXECUTE format(
            'CREATE CONSTRAINT TRIGGER audit AFTER INSERT OR UPDATE OR DELETE ON %I INITIALLY DEFERRED
             FOR EACH ROW EXECUTE FUNCTION audit.log_write(%L)',
            name, CASE name WHEN 'apps' THEN 'id' ELSE 'app' END);
    END LOOP;
END $$;
