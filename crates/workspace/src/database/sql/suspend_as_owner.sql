-- What to run before the rows are loaded and after, where the catalogue can't be written. If $1 is set, checks are
-- dropped and added again. One that the rows no longer pass then stays NOT VALID, and still holds for new rows.
WITH checks AS (
    SELECT oid, conname, CASE contypid WHEN 0 THEN 'TABLE ' || conrelid::regclass ELSE 'DOMAIN ' || contypid::regtype END AS holder
    FROM pg_constraint
    WHERE $1 AND contype = 'c' AND convalidated AND coninhcount = 0 AND oid >= 16384 AND NOT EXISTS (
        SELECT FROM pg_depend WHERE objid IN (conrelid, contypid) AND deptype = 'e'
    )
)
-- Writing a row computes its generated columns again, now that every table that their functions may read is full.
SELECT '', format('UPDATE ONLY %s SET %s;', attrelid::regclass, string_agg(format('%1$I = %1$I', attname), ', ')), 1 AS step
FROM pg_attribute
WHERE attrelid IN (SELECT attrelid FROM (:computed_columns) AS computed)
    AND attnum > 0 AND NOT attisdropped AND attgenerated = '' AND attidentity != 'a'
GROUP BY attrelid
UNION ALL
SELECT format('ALTER %s DROP CONSTRAINT %I;', holder, conname),
    format('ALTER %s ADD CONSTRAINT %I %s NOT VALID;', holder, conname, pg_get_constraintdef(oid)), 2
FROM checks
UNION ALL
SELECT '', format('ALTER %s VALIDATE CONSTRAINT %I;', holder, conname), 3 FROM checks
UNION ALL
SELECT '', format('COMMENT ON CONSTRAINT %I ON %s IS %L;', conname, regexp_replace(holder, '^TABLE ', ''), comment), 3
FROM checks, obj_description(oid, 'pg_constraint') AS comment WHERE comment IS NOT NULL
ORDER BY step
