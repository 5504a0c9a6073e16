# Brings the disposable .git of the app's folder to the commit $1. It writes nothing outside .git.
# It prints the commit whose history it has already, or an empty line, and then reads a pack of the rest.
set -eo pipefail
export GIT_DIR=.git GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
packs=.git/objects/pack

# Any change to the packs shows here, without reading them.
fingerprint() { find $packs -mindepth 1 -printf '%p %y %s %T@\n' | sort | sha1sum; }

# Only untouched packs are kept. Branches, stashes, hooks and settings are made afresh.
if ! {
  [[ -f .git/seal && $(realpath -e $packs) == "$PWD/$packs" ]] &&
    read -r have sealed <.git/seal && [[ $sealed == "$(fingerprint)" ]] &&
    find .git -mindepth 1 ! -path .git/objects -prune ! -path $packs -exec rm -rf {} +
}; then
  have=
  [[ -L .git || ! -d .git ]] || find .git -type d -exec chmod u+rwx {} \;
  rm -rf .git
fi
echo "$have"

mkdir -p $packs .git/refs/heads .git/info
echo 'ref: refs/heads/main' >.git/HEAD
echo '* -text -filter -ident -working-tree-encoding' >.git/info/attributes
printf '%s\n' node_modules '.env*' '!.env.example' >.git/info/exclude
printf '%s\n' '[core]' 'bare = false' '[gc]' 'auto = 0' '[user]' 'name = Agent' 'email = agent@localhost' >.git/config

git index-pack --stdin >/dev/null
echo "$1" >.git/refs/heads/main
git read-tree HEAD
indexes=("$packs"/*.idx)
((${#indexes[@]} < 64)) || git repack -adqn
echo "$1 $(fingerprint)" >.git/seal
