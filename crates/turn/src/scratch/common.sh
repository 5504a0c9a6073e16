set -euo pipefail
export PGHOST=127.0.0.1 PGUSER=app PGDATABASE=app
export PGOPTIONS='-c statement_timeout=0 -c idle_session_timeout=0 -c role=none'

sql() { psql -XAtq -F ' ' -v ON_ERROR_STOP=1 "$@"; }

# Ends the script unless $2 bytes of $1 may be copied. A sandbox that outgrows its disk is stopped.
require_room() {
  if [[ -n ${SANDBOX_DISK_BYTES:-} ]] && (($2 > SANDBOX_DISK_BYTES / 5)); then
    echo "$1 takes more than a fifth of the app's disk." >&2
    exit 1
  fi
}

# Starts the cluster in $1 on port $2, and returns when it is ready.
start_cluster() {
  postgres -D "$1" -p "$2" -k '' -c listen_addresses=127.0.0.1 -c fsync=off -c full_page_writes=off \
    -c wal_level=minimal -c max_wal_senders=0 -c min_wal_size=8MB -c max_wal_size=256MB -c shared_buffers=32MB \
    -c autovacuum=off -c jit=off -c max_logical_replication_workers=0 -c dynamic_shared_memory_type=mmap \
    </dev/null >"$1.log" 2>&1 &
  until grep -qs '^ready' "$1/postmaster.pid"; do
    kill -0 $! 2>/dev/null || { tail -n 3 "$1.log" >&2; return 1; }
    sleep 0.005
  done
}

# The same for a new cluster. An empty one is kept, as copying it is quicker than making one.
start_empty_cluster() {
  local empty=~/.cache/takeback-check/empty
  rm -rf "$1"
  mkdir -p "${empty%/*}" "${1%/*}"
  if [[ $(postgres --version) != *") $(cat $empty/PG_VERSION 2>/dev/null)"[!0-9]* ]]; then rm -rf $empty; fi
  if [[ ! -d $empty ]]; then
    initdb "$1" --username app --auth trust --encoding UTF8 --locale C.UTF-8 --wal-segsize 1 --no-sync >/dev/null
    mv -T "$1" $empty 2>/dev/null || rm -rf "$1"
  fi
  cp -a $empty "$1"
  start_cluster "$1" "$2" || { rm -rf $empty; return 1; }
}

# A digest of the tables and of the lists of applied migrations. No ordinary write changes it.
schema_digest() {
  sql <<'END'
select md5(coalesce(string_agg(fact, ' ' order by fact), '')) from (
  select oid::text from pg_database where datname = current_database()
  union all select concat(relname, ' ', attname, ' ', atttypid, ' ', atttypmod, attnotnull, atthasdef)
    from pg_class c join pg_attribute on attrelid = c.oid where c.oid >= 16384 and relpersistence != 't'
    and relkind not in ('t', 'i') and attnum > 0
  union all select concat(relname, query_to_xml(format('select count(*) from %s', oid::regclass), false, false, ''))
    from pg_class where relkind = 'r' and oid::regclass::text ~* 'migration' and has_table_privilege(oid, 'select')
    and has_schema_privilege(relnamespace, 'usage')
) facts (fact)
END
}

# Changes with each write to the cluster.
last_transaction() { sql "$@" -c 'select pg_snapshot_xmax(pg_current_snapshot())'; }
