-- What to run before a merge and after, so that it fires none of the app's triggers and rules. Foreign keys stay on.
WITH active (kind, relation, name, mode) AS (
    SELECT 'TRIGGER', tgrelid, tgname, tgenabled FROM pg_trigger
    WHERE NOT tgisinternal OR tgparentid != 0 AND tgconstraint = 0
    UNION ALL
    SELECT 'RULE', ev_class, rulename, ev_enabled FROM pg_rewrite
)
SELECT format('ALTER TABLE ONLY %s DISABLE %s %I;', relation::regclass, kind, name),
    format('ALTER TABLE ONLY %s ENABLE %s %s %I;', relation::regclass,
        CASE mode WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END, kind, name)
FROM active JOIN pg_class ON pg_class.oid = relation
WHERE relkind = 'r' AND relation >= 16384 AND mode != 'D'
