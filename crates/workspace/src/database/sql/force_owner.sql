-- Without a superuser, only a member of a role can give it an object, and only in a schema where it may create one.
DECLARE
    owner regrole := :owner;
    statement text := :statement;
    schemas text := (
        SELECT string_agg(quote_ident(nspname), ', ') FROM pg_namespace
        WHERE statement !~ '^ALTER SCHEMA ' AND nspname !~ '^pg_' AND pg_has_role(nspowner, 'usage')
            AND NOT has_schema_privilege(owner, oid, 'create')
    );
BEGIN
    IF NOT pg_has_role(owner, 'usage') THEN
        EXECUTE format('GRANT %s TO CURRENT_USER', owner);
    END IF;
    IF schemas IS NOT NULL THEN
        EXECUTE format('GRANT CREATE ON SCHEMA %s TO %s', schemas, owner);
    END IF;
    EXECUTE statement;
    IF schemas IS NOT NULL THEN
        EXECUTE format('REVOKE CREATE ON SCHEMA %s FROM %s', schemas, owner);
    END IF;
END
