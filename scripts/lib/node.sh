# shellcheck shell=bash
# Finds a Node.js that Vite accepts, or installs one into .tools/node.

node_major=24
node_dir=${root:?}/.tools/node

node_is_usable() {
  local version
  version=$(as_user node --version 2>/dev/null) || return
  version=${version#v}
  # A snap cannot start inside a sandbox.
  [[ $(command -v node) != /snap/* ]] || return
  { at_least "$version" 22.12 || { [[ $version == 20.* ]] && at_least "$version" 20.19; }; } &&
    at_least "$(as_user npm --version 2>/dev/null)" 9
}

# Sets PATH to reach a usable Node.js. Fails if there is none.
find_node() {
  node_is_usable && return
  PATH=$node_dir/bin:$PATH
  node_is_usable
}

install_node() {
  local arch sums checksum file staging=$node_dir.partial
  local url=${NODE_MIRROR:-https://nodejs.org/dist}
  url=${url%/}/latest-v$node_major.x
  case $(uname -m) in
    x86_64) arch=x64 ;;
    aarch64) arch=arm64 ;;
    *) die "no Node.js download is known for $(uname -m). Install Node.js 22.12 or later, with npm." ;;
  esac

  sums=$(fetch "$url/SHASUMS256.txt") ||
    die "could not reach $url. Check the network, set NODE_MIRROR, or install Node.js 22.12 or later, with npm."
  read -r checksum file < <(grep -E " node-v[0-9.]+-linux-$arch\.tar\.gz$" <<<"$sums") ||
    die "$url/SHASUMS256.txt lists no linux-$arch build. Check NODE_MIRROR."

  # Node is unpacked in a staging folder, so that an interrupted install never looks complete.
  rm -rf "$staging"
  as_user mkdir -p "$staging"
  download "$url/$file" "$checksum" "$staging/$file"
  as_user tar -xzf "$staging/$file" -C "$staging" --strip-components 1 --no-same-owner
  rm -rf "${staging:?}/$file" "$node_dir"
  mv "$staging" "$node_dir"
  hash -r
  find_node || die "the Node.js in $node_dir does not run here. Install Node.js 22.12 or later, with npm."
}
