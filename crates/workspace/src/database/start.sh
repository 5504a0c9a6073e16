#!/usr/bin/env bash
# Runs the app's PostgreSQL. A cluster that is missing, or of another major version, is made anew, and the
# host fills it from the last snapshot.
set -eu

cluster=~/.takeback/postgres
# Only a published app's cluster is synced. No other is trusted after a power cut: its snapshots are the truth.
if [[ -e ~/.takeback/durable ]]; then sync=on; else sync=off; fi
major=$(postgres --version | grep -oE '[0-9]+' | head -n 1)
if [[ $(cat $cluster/PG_VERSION 2>/dev/null) != "$major" ]]; then
  rm -rf $cluster.new
  initdb --pgdata $cluster.new --username app --auth trust --encoding UTF8 --locale C.UTF-8 --wal-segsize 4 --no-sync >/dev/null
  if [[ -e $cluster ]]; then rm -rf $cluster.old && mv $cluster $cluster.old; fi
  mv $cluster.new $cluster
  if [[ $sync == on ]]; then sync --file-system $cluster; fi
fi
# The guest has ended every earlier server, and its process id may be another's by now.
rm -f $cluster/postmaster.pid /tmp/.s.PGSQL.*

# An ANALYZE passes for a write, so the few rows that a maker types must not set one off.
exec postgres -D $cluster -c listen_addresses=127.0.0.1 -c unix_socket_directories=/tmp \
  -c fsync=$sync -c full_page_writes=$sync -c wal_level=logical -c max_wal_senders=0 -c min_wal_size=8MB \
  -c max_wal_size=256MB -c shared_buffers=64MB -c jit=off -c autovacuum_analyze_threshold=5000 -c log_checkpoints=off
