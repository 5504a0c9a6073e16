-- Writes the query that fingerprints a database's definitions. Any change to a row of a catalogue gives it a new
-- transaction number, or changes the count. Shared catalogues are compared by content, since renaming a database
-- or parking another must not count.
SELECT format($query$
    SELECT md5(concat_ws(' ',
        (SELECT concat_ws(' ', sum(count), sum(sum)) FROM (%s) AS own),
        (SELECT string_agg(role::text, ' ' ORDER BY oid) FROM pg_authid AS role),
        (SELECT string_agg(membership::text, ' ' ORDER BY roleid, member) FROM pg_auth_members AS membership),
        (SELECT string_agg(setting::text, ' ' ORDER BY setdatabase, setrole) FROM pg_db_role_setting AS setting
         WHERE setdatabase IN (0, this.oid)),
        (SELECT string_agg(description, ' ' ORDER BY objoid) FROM pg_shdescription
         WHERE classoid != 'pg_database'::regclass OR objoid = this.oid),
        datdba, datconnlimit, datacl))
    FROM pg_database AS this WHERE datname = current_database()
$query$, string_agg(format('SELECT count(*), sum(xmin::text::int8) FROM pg_catalog.%I', relname), ' UNION ALL '))
FROM pg_class
WHERE relnamespace = 'pg_catalog'::regnamespace AND relkind = 'r' AND NOT relisshared
    AND relname NOT IN ('pg_statistic', 'pg_statistic_ext_data')
