-- The statements that give another database this one's owner, grants and settings, whatever it is called.
-- pg_dump also doesn't say that the schema `public` was dropped.
WITH this AS (SELECT * FROM pg_database WHERE datname = current_database()),
statements (step, before_name, after_name) AS (
    SELECT 1, 'ALTER DATABASE', 'OWNER TO ' || datdba::regrole FROM this WHERE pg_get_userbyid(datdba) != session_user
    UNION ALL
    SELECT 2, 'ALTER DATABASE', 'CONNECTION LIMIT ' || datconnlimit FROM this WHERE datconnlimit >= 0
    UNION ALL
    SELECT 2, 'COMMENT ON DATABASE', 'IS ' || quote_literal(comment)
    FROM this, shobj_description(oid, 'pg_database') AS comment WHERE comment IS NOT NULL
    UNION ALL
    SELECT 3, 'REVOKE ALL ON DATABASE', 'FROM PUBLIC' FROM this WHERE datacl IS NOT NULL
    UNION ALL
    SELECT 4, format('GRANT %s ON DATABASE', privilege_type),
        concat('TO ', coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'),
            CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
    FROM this, aclexplode(datacl) WHERE grantee != datdba
    UNION ALL
    SELECT 5, CASE setrole WHEN 0 THEN 'ALTER DATABASE' ELSE format('ALTER ROLE %s IN DATABASE', setrole::regrole) END,
        format('SET %I TO %s', setting, value)
    FROM this JOIN (:settings) AS settings ON setdatabase = this.oid
)
SELECT sql FROM (
    SELECT step, format('DO %L;', format('BEGIN EXECUTE concat_ws('' '', %L, quote_ident(current_database()), %L); END',
        before_name, after_name)) AS sql
    FROM statements
    UNION ALL
    SELECT 6, 'DROP SCHEMA public;' WHERE to_regnamespace('public') IS NULL
) AS steps ORDER BY step, sql COLLATE "C"
