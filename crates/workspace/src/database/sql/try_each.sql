-- Runs each statement by itself, and lists those that are refused: their position, the error's code and its message.
DECLARE
    statement text;
    place int := 0;
    refused json[] := '{}';
BEGIN
    SET CONSTRAINTS ALL IMMEDIATE;
    FOREACH statement IN ARRAY :statements LOOP
        BEGIN
            EXECUTE statement;
        EXCEPTION
            WHEN insufficient_resources OR system_error THEN RAISE;
            WHEN OTHERS THEN refused := array_append(refused, json_build_array(place, SQLSTATE, left(SQLERRM, 300)));
        END;
        place := place + 1;
    END LOOP;
    PERFORM set_config('takeback.refused', to_json(refused)::text, false);
END
