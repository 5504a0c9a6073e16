# shellcheck shell=bash
# Finds SeaweedFS, the S3 server that the tests start, or installs conda-forge's into .tools.

seaweedfs_dir=${root:?}/.tools/seaweedfs

# The tests look in the same places.
find_seaweedfs() { [[ -x $seaweedfs_dir/bin/weed ]] || have weed; }

need_micromamba() {
  have micromamba || die "the tests need SeaweedFS, which comes from conda-forge. Install micromamba" \
    "(https://mamba.readthedocs.io) or put SeaweedFS's weed on PATH, then run this again."
}

install_seaweedfs() {
  micromamba create --quiet --yes --prefix "$seaweedfs_dir" --channel conda-forge seaweedfs=4.18
}
