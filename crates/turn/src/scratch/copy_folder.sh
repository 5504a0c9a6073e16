# Copies /data. The app runs on meanwhile, so a file that has gone is no failure, but a full disk is.
require_room /data "$(du -sb /data 2>/dev/null | cut -f 1)"
chmod -R u+rwX "$SCRATCH/data" 2>/dev/null || true
rm -rf "$SCRATCH/data"
mkdir -p "$SCRATCH/data"
touch "$COPY_STAMP"
errors=$(cp -a --reflink=auto /data/. "$SCRATCH/data" 2>&1 || true)
if grep -E 'No space left|quota exceeded' <<<"$errors" >&2; then exit 1; fi
