-- Gives the session the settings that the app's functions may rely on. Even planning a query can call them.
SELECT set_config('search_path', '"$user", public', false);
SELECT set_config(setting, substr(entry, length(setting) + 2), false)
FROM pg_db_role_setting, unnest(setconfig) AS entry, split_part(entry, '=', 1) AS setting
WHERE setdatabase = (SELECT oid FROM pg_database WHERE datname = current_database()) AND setrole = 0
    AND (setting IN ('search_path', 'TimeZone') OR setting LIKE '%.%');
-- A function may also have relied on the search path of a role or a session, so every schema follows.
SELECT set_config('search_path', concat_ws(', ', 'pg_catalog', nullif(current_setting('search_path'), ''),
    string_agg(quote_ident(nspname), ', ' ORDER BY nspname != 'public', nspname)), false)
FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname != 'information_schema';
