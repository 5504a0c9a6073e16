# Runs a copy of the app's database on $PORT, in a cluster of its own. Prints a line once it is ready.
copy=$SCRATCH/database

# An online backup of only the app's own databases. The copy replays the log that was written meanwhile.
copy_files() {
  local cluster databases first copied last label position segment
  # Such a backup would lose the rows of unlogged tables, and share the files of a tablespace.
  read -r cluster databases < <(sql -c "
    select current_setting('data_directory'), string_agg(oid::text, ' ') from pg_database
    where not datistemplate and datname !~ '^(postgres$|takeback_)'
    having not exists (select from pg_class where relpersistence = 'u') and (select count(*) from pg_tablespace) = 2
  ") && cd "$cluster" || return
  require_room "The database" "$(cd base && du -scb $databases | tail -n 1 | cut -f 1)"
  mkdir -m 700 "$copy" && mkdir -p "$copy"/{base,pg_wal/archive_status,pg_logical/{snapshots,mappings}} \
    "$copy"/pg_{dynshmem,notify,replslot,serial,snapshots,stat,stat_tmp,subtrans,tblspc,twophase} || return

  # A backup lasts only as long as the session that began it, so psql runs the copying.
  { read -r first && read -r copied && read -r last label && read -r position; } < <(
    copy=$copy databases=$databases sql -c "select pg_walfile_name(pg_backup_start('scratch', true))" \
      -c '\! cp -r PG_VERSION *.conf global pg_xact pg_multixact pg_commit_ts $copy && cd base && cp -r $databases $copy/base; echo $?' \
      -c "select pg_walfile_name(lsn), replace(labelfile, E'\n', '|') from pg_backup_stop(false)" \
      -c "select pg_current_wal_flush_lsn()"
  ) && [[ $copied == 0 ]] || return
  echo "$position" >"$SCRATCH/position"
  printf %s "${label//|/$'\n'}" >"$copy/backup_label"
  for segment in pg_wal/????????????????????????; do
    [[ ${segment#*/} < $first || ${segment#*/} > $last ]] || cp "$segment" "$copy/pg_wal" || return
  done
  cd "$copy" && start_cluster "$copy" "$PORT"
}

# What cannot be loaded, such as a hosting service's own extension, is passed over.
copy_dump() {
  cd
  require_room "The database" "$(sql -c 'select pg_database_size(current_database())')"
  start_empty_cluster "$copy" "$PORT"
  sql -p "$PORT" -d postgres -c 'create database app'
  load() { psql -Xq -o /dev/null -p "$PORT" 2>/dev/null; }
  pg_dumpall --roles-only --no-role-passwords --database app | grep -vE '^(CREATE|ALTER) ROLE app( WITH |;)' | load || true
  pg_dump | load
}

rm -rf "$copy"
mkdir -p "$SCRATCH"
touch "$COPY_STAMP"
# The files `schema` and `position` tell database_changed.sh what the copy was made from.
schema_digest >"$SCRATCH/schema"
if [[ $HOSTED == true ]]; then
  before=$(last_transaction)
  copy_dump
  echo "$before $(last_transaction -p "$PORT")" >"$SCRATCH/position"
elif ! copy_files; then
  sql -c 'select pg_current_wal_flush_lsn()' >"$SCRATCH/position"
  copy_dump
fi
echo ready
wait
