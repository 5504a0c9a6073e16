# Runs the command $1 if the database has no tables, or if $2 names a release that it has not yet been run for.
exec 2>&1
set -e
releases=~/.takeback/schema-releases
tables=$(psql -XAtc "select count(*) from pg_tables where schemaname not in ('pg_catalog', 'information_schema', 'migrations')")
# With no list yet, the tables came with the release, as a copy of the preview's or from a snapshot.
if [[ $tables == 0 ]] || { [[ $2 && -e $releases ]] && ! grep -qx "$2" $releases; }; then
  bash -c "$1"
fi
[[ -z $2 ]] || grep -qsx "$2" $releases || echo "$2" >>$releases
# Going back may restore older tables, so the command has to run again for each later release.
[[ -z $2 ]] || sed -i "/^$2\$/q" $releases
