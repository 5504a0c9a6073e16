-- Each foreign key: its table and columns, then its parent and that one's columns. Then each primary key that a
-- sequence fills: its table and columns alone. The search path is empty, so every table has its schema.
SELECT conrelid::regclass::text,
    ARRAY(SELECT quote_ident(attname) FROM unnest(conkey) WITH ORDINALITY AS key (attnum, place)
        JOIN pg_attribute USING (attnum) WHERE attrelid = conrelid ORDER BY place),
    nullif(confrelid, 0)::regclass::text,
    ARRAY(SELECT quote_ident(attname) FROM unnest(confkey) WITH ORDINALITY AS key (attnum, place)
        JOIN pg_attribute USING (attnum) WHERE attrelid = confrelid ORDER BY place)
FROM pg_constraint
WHERE conrelid >= 16384 AND (contype = 'f' OR contype = 'p' AND EXISTS (
    SELECT FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attrelid = conrelid AND attnum = ANY (conkey)
        AND (attidentity != '' OR pg_get_expr(adbin, adrelid) LIKE 'nextval(%')
))
