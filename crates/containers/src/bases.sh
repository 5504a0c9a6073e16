# Runs step $1 for the base with key $2. $3 is the folder for bases, a link to the sandbox's disk. Each `did-`
# step tests whether the step of that name has already run.
set -e
key=$2 bases=$(readlink -m "$3")
# This file holds the key of the base that the app's packages came from.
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
