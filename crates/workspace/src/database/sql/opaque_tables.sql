-- The tables that the log cannot keep a dump up to date with, and whether each is missing from the log altogether.
-- For the others it does not give a row's old key, or the dump holds their rows twice.
SELECT format('%I.%I', nspname, relname), relpersistence = 'u'
FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE relkind = 'r' AND pg_class.oid >= 16384 AND (
    relpersistence = 'u' OR relreplident IN ('n', 'i')
    OR EXISTS (SELECT FROM pg_index WHERE indrelid = pg_class.oid AND indisprimary AND NOT indimmediate)
    OR pg_class.oid IN (SELECT attrelid FROM (:computed_columns) AS computed)
)
