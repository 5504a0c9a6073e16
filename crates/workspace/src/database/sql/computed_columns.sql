-- The generated columns that call the app's own functions, which may give another result when called again.
SELECT attrelid, attnum, attname, attnotnull, pg_get_expr(adbin, adrelid) AS expression
FROM pg_attribute JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum) JOIN pg_class ON pg_class.oid = attrelid
WHERE attgenerated = 's' AND relkind = 'r' AND relpersistence != 't' AND EXISTS (
    SELECT FROM pg_depend
    WHERE refclassid IN ('pg_proc'::regclass, 'pg_operator'::regclass)
        AND (classid, objid, objsubid) IN (('pg_attrdef'::regclass, pg_attrdef.oid, 0), ('pg_class'::regclass, attrelid, attnum))
)
