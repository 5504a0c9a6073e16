# shellcheck shell=bash source-path=SCRIPTDIR
# Works out what is missing, says so, and installs it.

source "${BASH_SOURCE[0]%/*}/common.sh"
source "$root/scripts/lib/system.sh"
source "$root/scripts/lib/rust.sh"
source "$root/scripts/lib/node.sh"
source "$root/scripts/lib/chromium.sh"

# set_up run|check: afterwards, everything that script needs is on PATH.
set_up() {
  local purpose=$1 packages plan=()
  [[ $(uname -s) == Linux ]] || die "Takeback's sandbox needs Linux. Run it in a Linux virtual machine or WSL 2."

  mapfile -t packages < <(missing_packages)
  if [[ $purpose == check ]]; then
    have shellcheck || packages+=(shellcheck)
  fi
  find_chromium || apt_chromium_is_a_snap || packages+=(chromium fonts-liberation fonts-noto-color-emoji)

  ((${#packages[@]} == 0)) || plan+=("system packages, as root: ${packages[*]}")
  ! apparmor_blocks_sandbox || plan+=("$apparmor_profile, as root, if bubblewrap needs it to make sandboxes")
  find_rust || plan+=("Rust $rust_version, with rustup, into ${RUSTUP_HOME:-$HOME/.rustup}")
  find_node || plan+=("Node.js $node_major into $node_dir")
  if [[ $purpose == check ]]; then
    find_rust && have_rust_linters || plan+=("rustfmt and clippy, with rustup")
  fi
  find_chromium || ! apt_chromium_is_a_snap || plan+=("Chromium into $root/.tools, and its libraries as root")
  ((${#plan[@]})) || return 0
  say "This machine lacks a few things. Installing:"
  printf '    - %s\n' "${plan[@]}" >&2

  if ((${#packages[@]})); then install_packages "${packages[@]}"; fi
  if apparmor_blocks_sandbox; then install_apparmor_profile; fi
  find_rust || install_rust
  find_node || install_node
  if [[ $purpose == check ]]; then
    have_rust_linters || install_rust_linters
  fi
  find_chromium || install_playwright_chromium
  find_chromium || die "Chromium was installed but cannot be found. Set CHROMIUM to its path."
}
