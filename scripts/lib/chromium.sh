# shellcheck shell=bash
# Finds a Chromium for sandboxes and the browser tests, or downloads Playwright's into .tools.

chromium_link=${root:?}/.tools/chromium

# Exports CHROMIUM. Snaps do not count: they cannot run in a sandbox.
find_chromium() {
  local candidate path
  if [[ -n ${CHROMIUM:-} ]]; then
    path=$(command -v "$CHROMIUM") || die "CHROMIUM is set to $CHROMIUM, which is not a program. Correct it or unset it."
    export CHROMIUM=$path
    return
  fi
  for candidate in chromium chromium-browser google-chrome google-chrome-stable "$chromium_link"; do
    if path=$(command -v "$candidate") && ! is_a_snap "$path"; then
      export CHROMIUM=$path
      return
    fi
  done
  return 1
}

# Ubuntu's chromium-browser is a script that starts the snap.
is_a_snap() { [[ $1 == /snap/* ]] || grep -qsI /snap/bin/ "$1"; }

apt_chromium_is_a_snap() { grep -qsx 'ID=ubuntu' /etc/os-release; }

install_playwright_chromium() (
  cd "$root/e2e" || exit
  export PLAYWRIGHT_BROWSERS_PATH=$root/.tools/browsers
  local cli=node_modules/playwright-core/cli.js
  as_user npm ci --no-audit --no-fund
  as_root "$(command -v node)" "$cli" install-deps chromium
  as_user node "$cli" install chromium --no-shell ||
    die "Playwright could not download Chromium. Check the network, or set CHROMIUM to a Chrome or Chromium."
  as_user ln -sf "$(as_user node -p 'require("playwright-core").chromium.executablePath()')" "$chromium_link"
)
