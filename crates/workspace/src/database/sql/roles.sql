-- The cluster's roles, one fact a row: the statement that makes it true, and the one that takes it back.
-- A hosting service's own roles are listed too, since grants name them, but nothing takes those back.
WITH roles AS (
    SELECT *, quote_ident(rolname) AS name, rolname = session_user AS is_app,
        current_setting('is_superuser')::bool OR rolname = session_user OR NOT (
            rolsuper OR rolname ~ '^neon_'
            OR oid IN (SELECT member FROM pg_auth_members WHERE roleid = to_regrole('neon_superuser'))
        ) AS is_ours
    FROM :roles
    WHERE rolname !~ '^pg_' AND shobj_description(oid, 'pg_authid') IS DISTINCT FROM :staged
), facts (step, is_ours, make, take_back) AS (
    SELECT 1, is_ours, 'CREATE ROLE ' || name, 'DROP ROLE ' || name FROM roles WHERE NOT is_app
    UNION ALL
    SELECT 2, is_ours, format('ALTER ROLE %s %s', name, attribute), format('ALTER ROLE %s %s', name, usual)
    FROM roles, LATERAL (VALUES
        (rolsuper, 'SUPERUSER', 'NOSUPERUSER'),
        (NOT rolinherit, 'NOINHERIT', 'INHERIT'),
        (rolcreaterole, 'CREATEROLE', 'NOCREATEROLE'),
        (rolcreatedb, 'CREATEDB', 'NOCREATEDB'),
        (rolcanlogin, 'LOGIN', 'NOLOGIN'),
        (rolreplication, 'REPLICATION', 'NOREPLICATION'),
        (rolbypassrls, 'BYPASSRLS', 'NOBYPASSRLS'),
        (rolconnlimit != -1, 'CONNECTION LIMIT ' || rolconnlimit, 'CONNECTION LIMIT -1'),
        (rolpassword != '********', format('PASSWORD %L', rolpassword), 'PASSWORD NULL'),
        (rolvaliduntil != 'infinity',
            format('VALID UNTIL %L', (to_json(rolvaliduntil AT TIME ZONE 'UTC') #>> '{}') || 'Z'),
            'VALID UNTIL ''infinity''')
    ) AS attributes (is_set, attribute, usual)
    WHERE is_set AND NOT is_app
    UNION ALL
    SELECT 2, is_ours, format('COMMENT ON ROLE %s IS %L', name, comment), format('COMMENT ON ROLE %s IS NULL', name)
    FROM roles, shobj_description(oid, 'pg_authid') AS comment WHERE comment IS NOT NULL
    UNION ALL
    -- Without a superuser, the app's role must stay a member of the others to read and own what is theirs.
    SELECT 3, is_ours AND (NOT is_app OR current_setting('is_superuser')::bool),
        format('GRANT %s TO %s', roleid::regrole, name) || coalesce(' WITH ' || nullif(concat_ws(', ',
            CASE WHEN admin_option THEN 'ADMIN OPTION' END,
            -- PostgreSQL 16 added these two.
            'INHERIT ' || (to_jsonb(membership) ->> 'inherit_option'),
            'SET ' || (to_jsonb(membership) ->> 'set_option')), ''), ''),
        format('REVOKE %s FROM %s', roleid::regrole, name)
    FROM pg_auth_members AS membership JOIN roles ON roles.oid = member
    WHERE shobj_description(roleid, 'pg_authid') IS DISTINCT FROM :staged
    UNION ALL
    SELECT 4, coalesce(is_ours, current_setting('is_superuser')::bool),
        format('ALTER ROLE %s SET %I TO %s', coalesce(name, 'ALL'), setting, value),
        format('ALTER ROLE %s RESET %I', coalesce(name, 'ALL'), setting)
    FROM (:settings) AS settings LEFT JOIN roles ON roles.oid = setrole
    WHERE setdatabase = 0 AND (setrole = 0 OR name IS NOT NULL)
)
SELECT make || ';', CASE WHEN is_ours THEN take_back END FROM facts ORDER BY step, make COLLATE "C"
