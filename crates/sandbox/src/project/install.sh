# Brings node_modules in step with the lockfile, in the current folder, using the package manager $1.
# It changes none of the app's files. $2 is the folder of the template's npm cache.
set -e
[[ -f package.json ]] || exit 0
manager=$1 mark=node_modules/.installed-by

# Each lays packages out in its own way. With no mark, they are npm's.
[[ $(cat $mark 2>/dev/null || echo npm) == "$manager" ]] || rm -rf node_modules

if [[ $manager == npm ]]; then
  # The template's tarballs join the app's own, so that nothing installed before needs the network.
  if [[ -d $2 && ! -e ~/.npm/seeded ]]; then
    # npm moves each package that it drops, which on an overlay is a copy. So a project that drops many starts afresh.
    node -e 'const lock = fs.readFileSync("package-lock.json", "utf8");
      const dropped = Object.values(require("./node_modules/.package-lock.json").packages).filter((it) => !lock.includes(it.integrity));
      process.exit(dropped.length > 20 ? 1 : 0)' 2>/dev/null || rm -rf node_modules
    mkdir -p ~/.npm
    cp -rn --no-preserve=mode "$2"/. ~/.npm || true
    touch ~/.npm/seeded
  fi

  flags=(--no-save --prefer-offline --loglevel=error)
  # npm leaves other systems' binaries out of some lockfiles, and then installs none for this one.
  for family in @rollup/rollup @rolldown/binding @tailwindcss/oxide lightningcss @swc/core; do
    if grep -qsE "node_modules/$family-(darwin|win32)" package-lock.json && ! grep -qs "node_modules/$family-linux" package-lock.json; then
      flags+=(--no-package-lock)
    fi
  done
  said=$(npm install "${flags[@]}" 2>&1) && exit
  [[ $said == *ERESOLVE* ]] || { echo "$said" >&2 && exit 1; }
  # Other package managers only warn of peers that disagree. The setting stays, for the agent's own installs.
  npm config set force=true --location=user
  exec npm install "${flags[@]}"
fi

# The release that package.json names, or else one that reads the lockfile.
version=$(sed -nE "s/.*\"packageManager\" *: *\"$manager@([0-9][0-9A-Za-z.-]*).*/\1/p" package.json | head -1)
case $manager in
  pnpm)
    case $(head -1 pnpm-lock.yaml 2>/dev/null | tr -dc 0-9.) in
      5*) package=pnpm@${version:-7} ;;
      6*) package=pnpm@${version:-8} ;;
      *) package=pnpm@${version:-10} ;;
    esac
    ;;
  # Bun 1.2.4 fails its checksums behind the gateway, and the newest reads every older lockfile.
  bun) package=bun@1 ;;
  yarn)
    [[ $version ]] || { grep -qs '^__metadata:' yarn.lock && version=4 || version=1; }
    [[ $version == 1 || $version == 1.* ]] && package=yarn@$version || package=@yarnpkg/cli-dist@$version
    ;;
esac
if [[ $(cat ~/.local/"$manager".release 2>/dev/null) != "$package" ]]; then
  (cd && npm install --global --force --prefix ~/.local --loglevel=error "$package")
  echo "$package" >~/.local/"$manager".release
fi

registry=$(npm config get registry)
case $package in
  pnpm@*)
    flags=(--config.strict-peer-dependencies=false --config.strict-dep-builds=false --prefer-offline)
    # The first attempt fails if the lockfile is out of date, which is no news if the second works.
    CI=1 pnpm install --frozen-lockfile "${flags[@]}" &>/dev/null || CI=1 pnpm install --no-lockfile "${flags[@]}"
    ;;
  bun@*) bun install --no-save ;;
  yarn@*) yarn install --pure-lockfile --non-interactive --ignore-engines --registry "$registry" ;;
  *)
    # It reads neither npm's settings nor the usual variables.
    printf '%s\n' 'nodeLinker: node-modules' 'enableTelemetry: false' 'installStatePath: /tmp/yarn-state.gz' \
      "npmRegistryServer: \"${registry%/}\"" "httpProxy: \"$HTTP_PROXY\"" "httpsProxy: \"$HTTPS_PROXY\"" >~/.yarnrc.yml
    YARN_NODE_LINKER=node-modules yarn install
    ;;
esac >&2
mkdir -p node_modules && echo "$manager" >$mark
