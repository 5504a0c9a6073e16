// A PostgreSQL that lasts for one check. In the app's own, even a transaction that is rolled back would move
// sequences, and a second database would pass for a write. It runs as one module with stand_in.js.
import { execFile } from "node:child_process";
import { promisify } from "node:util";

const run = promisify(execFile);
const bash = (script, ...words) => run("bash", ["-euo", "pipefail", "-c", script, "bash", ...words]);

const FOLDER = `${process.env.HOME}/.cache/takeback-check`;
// An empty cluster is kept, as copying one is quicker than making one. One that does not start is made anew.
const START = `
  mkdir -p "$1" && cd "$1" && rm -rf used
  if [[ ! -d empty ]]; then
    initdb used --username app --auth trust --encoding UTF8 --locale C.UTF-8 --wal-segsize 1 --no-sync
    mv used empty
  fi
  cp -a empty used
  settings="-p $2 -k '' -c listen_addresses=127.0.0.1 -c fsync=off -c shared_buffers=16MB"
  pg_ctl start --pgdata used --log used/log --options "$settings" || { rm -rf empty; exit 1; }`;

/** Gives the addresses of two empty databases. */
export async function startScratch(port) {
  await bash(START, FOLDER, String(port));
  const [copy, replay] = ["postgres", "template1"].map((name) => `postgres://app@127.0.0.1:${port}/${name}`);
  return { copy, replay };
}

/** What cannot be copied, such as a rule for a role that only `from` has, is passed over. */
export const copyDatabase = (from, to) =>
  bash('pg_dump --no-owner --no-acl "$1" | psql -Xq -o /dev/null "$2"', from, to);

export const removeScratch = () =>
  bash('pg_ctl stop -D "$1/used" --mode immediate --no-wait; rm -rf "$1/used"', FOLDER);
