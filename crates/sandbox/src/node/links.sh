# Keeps the links in $NODE_LINKS: `default` to the Node of apps that ask for none, and `current` to the one on PATH.
# $1 is the step. $2 is the version of the shared Node, and $3 its folder, or empty if it is not in the cache.
set -e
step=$1 version=$2 shared=$3

# Prints all that decides which Node the app in the folder $1 gets. It is quick, because every wake runs it.
request() {
  echo "$shared"
  for folder in "$1" /app; do
    cat "$folder"/{.nvmrc,.node-version} || true
    tr -d ' \t\r\n' <"$folder"/package.json | grep -o '"engines":{[^}]*' || true
  done 2>/dev/null
}

link_default() {
  local system target
  system=$(PATH=${PATH#"$NODE_LINKS"/current/bin:} command -v node)
  if [[ $shared && -d $shared ]]; then
    target=$shared
  elif [[ -z $shared || $("$system" --version) == "v${version%%.*}".* ]]; then
    target=${system%/bin/node}
  else
    # The engine has to copy the shared Node into this sandbox first.
    exit 3
  fi
  mkdir -p "$NODE_LINKS"
  ln -sfn "$target" "$NODE_LINKS"/default
}

remember() {
  echo "$1" >"$NODE_LINKS"/folder
  request "$1" >"$NODE_LINKS"/request
}

case $step in
  start)
    link_default
    ln -sfn "$(readlink "$NODE_LINKS"/default)" "$NODE_LINKS"/current
    # The sandbox holds the template, which every maintained Node suits.
    remember /app
    ;;
  is-current)
    [[ -x $NODE_LINKS/default/bin/node && -x $NODE_LINKS/current/bin/node ]]
    [[ $(request "$(<"$NODE_LINKS"/folder)") == "$(<"$NODE_LINKS"/request)" ]]
    ;;
  # $4 is the app's folder, $5 is select.js, and $6 is download.sh.
  select)
    link_default
    "$NODE_LINKS"/default/bin/node --input-type=module --eval "$5" "$4" "$6"
    remember "$4"
    ;;
esac
