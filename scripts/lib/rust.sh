# shellcheck shell=bash
# Finds or installs Rust, and never changes the default toolchain of an existing rustup.

rust_version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "${root:?}/Cargo.toml")

rust_is_usable() {
  have cargo && at_least "$(RUSTUP_AUTO_INSTALL=0 as_user rustc --version 2>/dev/null | cut -d' ' -f2)" "$rust_version"
}

# Sets PATH, and RUSTUP_TOOLCHAIN if need be, to reach a new enough Rust. Fails if there is none.
find_rust() {
  rust_is_usable && return
  PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
  rust_is_usable && return
  [[ $(as_user rustup toolchain list 2>/dev/null) == *"$rust_version-"* ]] || return
  export RUSTUP_TOOLCHAIN=$rust_version
  rust_is_usable
}

install_rust() {
  local hint="Check the network, or set RUSTUP_DIST_SERVER and RUSTUP_UPDATE_ROOT to a mirror."
  if have rustup; then
    as_user rustup toolchain install "$rust_version" --profile minimal --no-self-update ||
      die "rustup could not install Rust $rust_version. $hint"
  else
    local url checksum installer=$root/.tools/rustup-init
    url=${RUSTUP_UPDATE_ROOT:-https://static.rust-lang.org/rustup}/dist/$(uname -m)-unknown-linux-gnu/rustup-init
    checksum=$(fetch "$url.sha256") || die "could not download $url.sha256. $hint"
    as_user mkdir -p "$root/.tools"
    download "$url" "${checksum%% *}" "$installer"
    chmod +x "$installer"
    RUSTUP_INIT_SKIP_PATH_CHECK=yes as_user "$installer" -y --no-modify-path --profile minimal \
      --default-toolchain "$rust_version" || die "rustup could not install Rust $rust_version. $hint"
    rm "$installer"
  fi
  hash -r
  find_rust || die "Rust was installed, but rustc is still missing or older than $rust_version. Check PATH."
}

have_rust_linters() { as_user cargo fmt --version &>/dev/null && as_user cargo clippy --version &>/dev/null; }

install_rust_linters() {
  as_user rustup component add rustfmt clippy ||
    die "could not add rustfmt and clippy. Install them the way this Rust was installed."
}
