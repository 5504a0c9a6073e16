# Prints a line if the copy on $PORT must be made again, because the turn has changed the real database.
changed() { echo changed; exit; }

[[ $(schema_digest) == "$(<"$SCRATCH/schema")" ]] || changed

if [[ $HOSTED == true ]]; then
  # There is no log that says who wrote. So new rows are followed only while no test has written to the copy.
  read -r real copy <"$SCRATCH/position"
  if [[ $COMMAND_RAN == true && $(last_transaction) != "$real" && $(last_transaction -p "$PORT") == "$copy" ]]; then
    changed
  fi
  exit
fi

# The agent's sessions commit with `remote_apply`, which the log shows as `apply_feedback`.
read -r now cluster < <(sql -c "select pg_current_wal_flush_lsn(), current_setting('data_directory')")
since=$(<"$SCRATCH/position")
if [[ $now != "$since" ]]; then
  commits=$(pg_waldump --path "$cluster/pg_wal" --rmgr Transaction --start "$since" --end "$now" 2>&1 || true)
  if [[ $commits == *apply_feedback* ]]; then
    changed
  elif [[ $commits != *'could not find file'* ]]; then
    echo "$now" >"$SCRATCH/position"
  elif [[ $COMMAND_RAN == true ]]; then
    # That part of the log is gone, so the command may have written.
    changed
  fi
fi
