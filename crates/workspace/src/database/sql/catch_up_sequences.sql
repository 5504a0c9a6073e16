-- For each sequence in $1 that fills a column, the statement that moves it past that column's values.
SELECT format('SELECT setval(%L, max(%I)) FROM %s HAVING max(%2$I) >= (SELECT last_value FROM %1$s)',
    objid::regclass, attname, attrelid::regclass)
FROM pg_depend JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
WHERE classid = 'pg_class'::regclass AND deptype IN ('a', 'i') AND objid = ANY ($1::text[]::regclass[])
