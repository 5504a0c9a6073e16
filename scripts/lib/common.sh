# shellcheck shell=bash
# Output, privileges and downloads, shared by the scripts.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# The scripts and the tests look for the binary here, whatever Cargo's own settings say.
export CARGO_TARGET_DIR=$root/target

say() {
  if [[ -t 2 && -z ${NO_COLOR:-} ]]; then
    printf '\033[1m==> %s\033[0m\n' "$*" >&2
  else
    printf '==> %s\n' "$*" >&2
  fi
}

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null; }

# at_least VERSION MINIMUM
at_least() { [[ $1 == [0-9]* ]] && printf '%s\n' "$2" "$1" | sort --version-sort --check=quiet; }

# Under sudo, only system packages are installed as root. The rest runs as the checkout's owner, so
# that it finds their Rust and their apps and leaves no files that they cannot change.
user_prefix=()
if ((EUID == 0)) && [[ ${SUDO_USER:-root} != root && $(stat -c %U "$root") == "$SUDO_USER" ]]; then
  user_prefix=(setpriv --reuid "$SUDO_USER" --regid "$(id -g "$SUDO_USER")" --init-groups)
  HOME=$(getent passwd "$SUDO_USER" | cut -d: -f6)
  export HOME USER=$SUDO_USER LOGNAME=$SUDO_USER
fi

as_user() { "${user_prefix[@]}" "$@"; }

is_under_sudo() { ((${#user_prefix[@]})); }

# exec_as_user COMMAND...: replaces this script with the command, which under sudo runs as the user.
exec_as_user() {
  ! is_under_sudo || say "Continuing as $SUDO_USER"
  exec "${user_prefix[@]}" "$@"
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif have sudo; then
    # Through env, because sudo would drop the proxy settings.
    sudo env ${http_proxy:+"http_proxy=$http_proxy"} ${https_proxy:+"https_proxy=$https_proxy"} \
      ${no_proxy:+"no_proxy=$no_proxy"} "$@"
  else
    die "installing this needs root, and sudo is missing. Ask an administrator to install the items above."
  fi
}

# fetch URL [CURL_ARGS...]
fetch() { as_user curl --fail --silent --show-error --location --retry 2 --connect-timeout 20 "$@"; }

# download URL SHA256 FILE
download() {
  fetch "$1" --output "$3" || die "could not download $1. Check the network and run this again."
  if [[ $(sha256sum <"$3") != "$2  -" ]]; then
    rm -f "$3"
    die "$1 does not match its published checksum, so it was not installed. Run this again, or try another mirror."
  fi
}
