-- Describes the table $2 of the schema $1, as the JSON of `catalog::Table`.
SELECT json_build_object(
    'schema', nspname,
    'name', relname,
    'sql_name', format('%I.%I', nspname, relname),
    'columns', ARRAY(
        SELECT json_build_object(
            'name', attname,
            'type', format_type(atttypid, atttypmod),
            'kind', CASE
                WHEN base.typcategory = 'S' THEN 'text'
                WHEN base.typname IN ('int2', 'int4', 'int8') THEN 'integer'
                WHEN base.typname = 'numeric' THEN 'decimal'
                WHEN base.typname IN ('float4', 'float8') THEN 'float'
                WHEN base.typname = 'bool' THEN 'boolean'
                WHEN base.typname = 'date' THEN 'date'
                WHEN base.typname IN ('timestamp', 'timestamptz') THEN 'timestamp'
                WHEN base.typname IN ('time', 'timetz') THEN 'time'
                ELSE 'other' END,
            'is_key', EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p' AND attnum = ANY (conkey)),
            'is_nullable', NOT (attnotnull OR declared.typnotnull),
            'has_default', atthasdef OR attidentity != '' OR declared.typdefault IS NOT NULL,
            'is_read_only', attgenerated != '' OR attidentity = 'a',
            'choices', ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = base.oid ORDER BY enumsortorder))
        FROM pg_attribute JOIN pg_type AS declared ON declared.oid = atttypid
        JOIN pg_type AS base ON base.oid = coalesce(nullif(declared.typbasetype, 0), atttypid)
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
    'generated', ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attgenerated != ''),
    'key', ARRAY(
        SELECT attname FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
        WHERE conrelid = c.oid AND contype = 'p' ORDER BY array_position(conkey, attnum)),
    -- An identity owns its sequence. A serial column's default only uses one.
    'sequences', ARRAY(
        SELECT json_build_object('column', attname, 'sql_name', seqrelid::regclass::text,
            'increment', seqincrement, 'min', seqmin, 'max', seqmax)
        FROM pg_attribute JOIN pg_sequence ON seqrelid IN (
            SELECT objid FROM pg_depend
            WHERE classid = 'pg_class'::regclass AND refobjid = attrelid AND refobjsubid = attnum AND deptype = 'i'
            UNION ALL
            SELECT refobjid FROM pg_attrdef JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = pg_attrdef.oid
            WHERE adrelid = attrelid AND adnum = attnum AND refclassid = 'pg_class'::regclass)
        WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
    'constraints', ARRAY(
        SELECT json_build_object('name', name, 'columns', ARRAY(
            SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum = ANY (numbers)
            ORDER BY array_position(numbers, attnum)))
        FROM (
            SELECT conname, conkey FROM pg_constraint WHERE conrelid = c.oid
            UNION ALL
            SELECT i.relname, indkey::int2[] FROM pg_index JOIN pg_class AS i ON i.oid = indexrelid
            WHERE indrelid = c.oid AND indisunique
        ) AS named (name, numbers)),
    'references', ARRAY(
        SELECT json_build_object('name', conname, 'schema', n.nspname, 'table', r.relname, 'is_deferrable', condeferrable)
        FROM pg_constraint JOIN pg_class AS r ON r.oid = confrelid JOIN pg_namespace AS n ON n.oid = r.relnamespace
        WHERE conrelid = c.oid AND conparentid = 0 ORDER BY conname),
    'cascades_to', ARRAY(
        SELECT DISTINCT conrelid::regclass::text FROM pg_constraint
        WHERE confrelid = c.oid AND confdeltype = 'c' AND conparentid = 0 ORDER BY 1)
)::text
FROM pg_class AS c JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE nspname = $1 AND relname = $2 AND relkind IN ('r', 'p') AND nspname !~ '^pg_' AND nspname != 'information_schema'
