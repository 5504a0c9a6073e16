-- The app's tables and sequences with their columns, each with the number that a rename leaves as it is.
SELECT (SELECT oid FROM pg_database WHERE datname = current_database()), pg_class.oid, format('%I.%I', nspname, relname),
    array_agg(attnum), array_agg(quote_ident(attname))
FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace JOIN pg_attribute ON attrelid = pg_class.oid
WHERE relkind IN ('r', 'S') AND pg_class.oid >= 16384 AND relpersistence != 't' AND attnum > 0 AND NOT attisdropped
GROUP BY pg_class.oid, nspname, relname
