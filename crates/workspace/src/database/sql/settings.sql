-- Each setting of a database or a role, with its value as SQL. A list of names is one literal for each.
SELECT setdatabase, setrole, setting,
    CASE WHEN setting ~ '^(search_path|temp_tablespaces|.*_preload_libraries)$' THEN (
        SELECT coalesce(string_agg(quote_literal(coalesce(replace(part[1], '""', '"'), lower(part[2]))), ', '), '''''')
        FROM regexp_matches(stored, '"((?:[^"]|"")*)"|([^",\s]+)', 'g') AS part
    ) ELSE quote_literal(stored) END AS value
FROM pg_db_role_setting, unnest(setconfig) AS entry, split_part(entry, '=', 1) AS setting,
    substr(entry, length(setting) + 2) AS stored
