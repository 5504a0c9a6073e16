-- The relations whose values pg_dump leaves to be computed again, each with its columns.
SELECT format('%I.%I', nspname, relname), (
    SELECT coalesce(string_agg(quote_ident(attname), ', ' ORDER BY attnum), '') FROM pg_attribute
    WHERE attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped
        AND (attgenerated = '' OR (attrelid, attnum) IN (SELECT attrelid, attnum FROM (:computed_columns) AS computed))
)
FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE (relkind = 'm' AND relispopulated OR pg_class.oid IN (SELECT attrelid FROM (:computed_columns) AS computed))
    AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_class'::regclass, pg_class.oid, 'e'))
    -- pg_dump sends rows through their parent if it hashes an enum, so they can't be told from other partitions'.
    AND NOT EXISTS (
        SELECT FROM pg_partition_ancestors(pg_class.oid) JOIN pg_partitioned_table ON partrelid = relid
        WHERE partstrat = 'h' AND partclass::oid[] && ARRAY(SELECT oid FROM pg_opclass WHERE opcname = 'enum_ops')
    )
ORDER BY relkind = 'm', nspname, relname
