# shellcheck shell=bash source-path=SCRIPTDIR
# Works out what is missing, says so, and installs it.

source "${BASH_SOURCE[0]%/*}/common.sh"
source "$root/scripts/lib/system.sh"
source "$root/scripts/lib/rust.sh"
source "$root/scripts/lib/node.sh"
source "$root/scripts/lib/chromium.sh"
source "$root/scripts/lib/seaweedfs.sh"

installer_pid=

# set_up run|check: installs what the build needs, and starts installing the other system packages in the
# background, so that the build need not wait for them. Call finish_set_up before anything uses those.
set_up() {
  local purpose=$1 build_packages other_packages plan=()
  [[ $(uname -s) == Linux ]] || die "Takeback's sandbox needs Linux. Run it in a Linux virtual machine or WSL 2."

  mapfile -t build_packages < <(missing_build_packages)
  mapfile -t other_packages < <(missing_runtime_packages)
  if [[ $purpose == check ]]; then
    have shellcheck || other_packages+=(shellcheck)
    # The fault tests make networks with it.
    [[ -z ${TAKEBACK_TEST_FULL:-} ]] || PATH=$PATH:/usr/sbin have ip || other_packages+=(iproute2)
  fi
  find_chromium || apt_chromium_is_a_snap || other_packages+=(chromium fonts-liberation fonts-noto-color-emoji)
  local packages=("${build_packages[@]}" "${other_packages[@]}")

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

  ((${#packages[@]} == 0)) || need_apt "${packages[@]}"
  if ((${#build_packages[@]})); then install_packages "${build_packages[@]}"; fi
  find_rust || install_rust
  find_node || install_node
  if [[ $purpose == check ]]; then
    have_rust_linters || install_rust_linters
  fi

  ((${#other_packages[@]})) || apparmor_blocks_sandbox || return 0
  # sudo asks for its password here, before the build's output could hide the question.
  as_root true
  {
    if ((${#other_packages[@]})); then install_packages "${other_packages[@]}"; fi
    if apparmor_blocks_sandbox; then install_apparmor_profile; fi
  } >/dev/null &
  installer_pid=$!
}

# Waits for the installs that set_up started. Afterwards, everything that the script needs is on PATH.
finish_set_up() {
  if [[ $installer_pid ]]; then
    say "Waiting for the system packages"
    wait "$installer_pid" || die "the system packages were not installed. The reason is above."
    installer_pid=
  fi
  find_chromium || install_playwright_chromium
  find_chromium || die "Chromium was installed but cannot be found. Set CHROMIUM to its path."
}
