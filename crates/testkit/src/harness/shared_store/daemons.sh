#!/bin/sh
# Runs PostgreSQL and SeaweedFS in the current folder until stdin closes. It is pid 1 of a pid namespace, so
# they end when it does.
set -eu
weed=$1 host=$2 port=$3

# One volume is enough, and each takes seconds to add.
WEED_MASTER_VOLUME_GROWTH_COPY_1=1 "$weed" server -dir=. -ip="$host" -ip.bind="$host" \
  -master.telemetry=false -master.peers=none -master.volumeSizeLimitMB=4096 -volume.max=100 \
  -s3 -s3.config=s3.json -s3.ip.bind="$host" -s3.port.iceberg=0 \
  -s3.port=$((port + 1)) -filer.port=$((port + 2)) -master.port=$((port + 3)) -volume.port=$((port + 4)) \
  -s3.port.grpc=$((port + 5)) -filer.port.grpc=$((port + 6)) -master.port.grpc=$((port + 7)) \
  -volume.port.grpc=$((port + 8)) &

# Most real databases sort text by a language's rules, and SQLite sorts it by bytes.
set --
if initdb --help | grep -q icu-locale; then set -- --locale-provider=icu --icu-locale=en-US; fi
initdb --pgdata=postgres --username=postgres --auth=trust --encoding=UTF8 --locale=C.UTF-8 --no-sync "$@"
echo 'host all all samenet trust' >>postgres/pg_hba.conf
postgres -D postgres -h "$host" -p "$port" -k '' -c max_connections=500 &

read -r _
