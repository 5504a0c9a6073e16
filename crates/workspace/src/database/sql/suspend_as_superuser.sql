-- What to run before the rows are loaded and after, so that they go in unchecked and as they were stored.
-- Switching a rule off in the catalogue leaves its definition untouched. $1 names the relations with stored values,
-- some of which may not exist yet. $2 says that the tables are still to be filled.
WITH stored AS (SELECT oid FROM pg_class WHERE oid IN (SELECT to_regclass(unnest($1::text[])))),
computed AS (:computed_columns),
switches (step, catalog, condition, suspended, usual) AS (
    SELECT 2, 'pg_attribute', format('attrelid = %s AND attnum = %s', attrelid, attnum),
        'attgenerated = '''', atthasdef = false, attnotnull = false',
        format('attgenerated = ''s'', atthasdef = true, attnotnull = %L', attnotnull)
    FROM computed
    UNION ALL
    SELECT 3, 'pg_class', 'oid = ' || oid, 'relkind = ''r''', 'relkind = ''m'', relispopulated = true'
    FROM pg_class JOIN stored USING (oid) WHERE relkind = 'm'
    UNION ALL
    SELECT 3, 'pg_class', 'oid = ' || oid, 'relchecks = 0', 'relchecks = ' || relchecks FROM pg_class WHERE relchecks > 0
    UNION ALL
    SELECT 3, 'pg_class', 'oid = ' || oid, 'relispartition = false', 'relispartition = true'
    FROM pg_class WHERE relispartition AND relkind = 'r' AND EXISTS (
        SELECT FROM pg_partition_ancestors(oid) JOIN pg_partitioned_table ON partrelid = relid WHERE partexprs IS NOT NULL
    )
    UNION ALL
    -- 16384 is the first number that is not PostgreSQL's own.
    SELECT 3, 'pg_constraint', 'oid = ' || oid, 'contype = ''t''', 'contype = ''c'''
    FROM pg_constraint WHERE contype = 'c' AND contypid >= 16384
    UNION ALL
    SELECT 3, 'pg_type', 'oid = ' || oid, 'typnotnull = false', 'typnotnull = true' FROM pg_type WHERE typnotnull
)
SELECT format('UPDATE %s SET %s WHERE %s;', catalog, suspended, condition),
    format('UPDATE %s SET %s WHERE %s;', catalog, usual, condition), step
FROM switches
UNION ALL
-- Without stored values, these are computed once every table that their functions may read is full.
SELECT '', format('UPDATE ONLY %s SET %s;', attrelid::regclass, string_agg(format('%I = %s', attname, expression), ', ')), 1
FROM computed WHERE $2 AND attrelid NOT IN (TABLE stored) GROUP BY attrelid
ORDER BY step
