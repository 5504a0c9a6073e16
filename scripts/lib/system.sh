# shellcheck shell=bash
# What needs root: distribution packages and bubblewrap's AppArmor profile.

apparmor_profile=/etc/apparmor.d/takeback-bwrap

missing_build_packages() {
  cc -E -x c - <<<'#include <stdio.h>' &>/dev/null || echo build-essential
  [[ -s /etc/ssl/certs/ca-certificates.crt || -s /etc/pki/tls/cert.pem ]] || echo ca-certificates
  have curl || echo curl
}

# The packages that the server needs and its build does not.
missing_runtime_packages() {
  have git || echo git
  have bwrap || echo bubblewrap
  have initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || echo postgresql
}

# need_apt PACKAGE...
need_apt() {
  have apt-get || die "this system has no apt. Install these with its package manager, then run this again: $*"
}

install_packages() {
  need_apt "$@"
  # One unreachable third-party source fails the update, and need not stop the install.
  as_root apt-get update -qq || true
  # Apps run PostgreSQL in their sandboxes, so the package must not start a server for the whole machine.
  local no_cluster=/etc/postgresql-common/createcluster.d/takeback.conf status=0
  if [[ " $* " == *" postgresql "* ]]; then
    as_root install -D -m 644 /dev/null $no_cluster
    echo 'create_main_cluster = false' | as_root tee $no_cluster >/dev/null
  fi
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "$@" || status=$?
  as_root rm -f $no_cluster
  ((status == 0)) || die "apt could not install: $*. Fix the error above and run this again."
}

sandbox_works() { as_user bwrap --unshare-all --unshare-user --ro-bind / / true &>/dev/null; }

# Ubuntu 24.04 and later allow user namespaces only to programs whose profile says so.
apparmor_blocks_sandbox() {
  grep -qsx 1 /proc/sys/kernel/apparmor_restrict_unprivileged_userns && ! sandbox_works
}

install_apparmor_profile() {
  as_root tee "$apparmor_profile" >/dev/null <<PROFILE
# Added by Takeback: lets bubblewrap create the user namespaces that its sandboxes need.
abi <abi/4.0>,
include <tunables/global>

profile takeback-bwrap "$(readlink -f "$(command -v bwrap)")" flags=(unconfined) {
  userns,
}
PROFILE
  as_root apparmor_parser --replace "$apparmor_profile" ||
    die "AppArmor did not load $apparmor_profile. In a container, the profile has to be installed on the host."
}
