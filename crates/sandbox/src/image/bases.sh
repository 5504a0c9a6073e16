# Takes the step $1 for the base $2. $3 is where bases are shown: a link to a folder on the sandbox's disk.
set -e
key=$2 bases=$(readlink -m "$3")
# Names the base that the app's packages came from.
laid=$bases/.laid
cd /

remove() {
  chmod -Rf u+rwX "$@" || true
  rm -rf "$@"
}

case $1 in
  can-pack) test -d app/node_modules -a ! -L app/node_modules -a ! -e "$laid" ;;
  pack) tar --create --use-compress-program 'gzip -1' app/node_modules ;;
  pack-npm-cache)
    mkdir -p ~/.npm
    tar --create --use-compress-program 'gzip -1' --directory ~ .npm
    ;;

  did-lay) test "$(cat "$laid")" = "$key" ;;
  lay)
    remove "$laid" app/node_modules
    tar --extract --gzip
    mkdir -p "$bases"
    echo "$key" >"$laid"
    ;;

  did-show) test -d "$bases/$key" ;;
  show)
    remove "$bases/.draft"
    mkdir -p "$bases/.draft"
    tar --extract --gzip --directory "$bases/.draft"
    mv "$bases/.draft" "$bases/$key"
    ;;

  did-seed) test -e ~/.npm/seeded ;;
  seed)
    tar --extract --gzip --skip-old-files --directory ~
    touch ~/.npm/seeded
    ;;
esac
