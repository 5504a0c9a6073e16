# Runs the command $1 if the database has no tables, or if $2 names a release that it has not yet been run for.
exec 2>&1
set -e
mark=~/.takeback/schema-release
tables=$(psql -XAtc "select count(*) from pg_tables where schemaname not in ('pg_catalog', 'information_schema', 'migrations')")
if [[ $tables == 0 || ($2 && $2 != "$(cat $mark 2>/dev/null)") ]]; then
  bash -c "$1"
  echo "$2" >$mark
fi
