# Fails unless a second dev server fits beside the first. A sandbox that outgrows its memory is stopped.
kilobytes() {
  local total=0 size
  while read -r _ size _; do total=$((total + size)); done < <(grep -hs '^RssAnon:' /dev/null "$@")
  echo $total
}

dev_server=$(grep -lsz '^TAKEBACK_DIVERT=' /proc/[0-9]*/environ || true)
needed=$(($(kilobytes /proc/[0-9]*/status) + $(kilobytes ${dev_server//environ/status})))
if [[ -n ${SANDBOX_MEMORY_BYTES:-} ]] && ((needed * 1024 > SANDBOX_MEMORY_BYTES * 3 / 4)); then
  echo "A second dev server would not fit in the app's memory." >&2
  exit 1
fi
