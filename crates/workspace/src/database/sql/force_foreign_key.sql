-- Adds a foreign key that some rows break, as rows that were written with triggers off can.
DECLARE
    holder regclass := :holder;
    clause text := :clause;
    earlier oid[] := ARRAY(SELECT oid FROM pg_constraint);
    leaves regclass[] := ARRAY(SELECT relid FROM pg_partition_tree(holder) WHERE isleaf);
    leaf regclass;
BEGIN
    FOREACH leaf IN ARRAY CASE WHEN leaves = '{}' THEN ARRAY[holder] ELSE leaves END LOOP
        EXECUTE format('ALTER TABLE ONLY %s ADD CONSTRAINT %s NOT VALID', leaf, clause);
    END LOOP;
    IF current_setting('is_superuser')::bool THEN
        UPDATE pg_constraint SET convalidated = true WHERE oid != ALL (earlier);
    END IF;
    -- A partitioned table takes no NOT VALID key, but adopts its partitions' keys without reading a row.
    IF holder != ALL (leaves) AND leaves != '{}' THEN
        EXECUTE format('ALTER TABLE %s ADD CONSTRAINT %s', holder, clause);
    END IF;
END
