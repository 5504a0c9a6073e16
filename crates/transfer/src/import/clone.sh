# Clones the repository $1, at the branch $2 or its own default, into files of at most $3 KiB.
# It prints the tip on a line, and then a pack of all that leads to it.
set -eo pipefail
ulimit -f "$3"
# Even a loopback address is for the gateway to judge.
export NO_PROXY='' no_proxy=''

git clone --quiet --bare --single-branch --no-tags -c http.lowSpeedLimit=1 -c http.lowSpeedTime=60 \
  ${2:+"--branch=$2"} -- "$1" ~/clone.git
cd ~/clone.git
if ! tip=$(git rev-parse --quiet --verify 'HEAD^{commit}'); then
  # Its default branch was never made, so the one that was last worked on stands in.
  git fetch --quiet --no-tags origin 'refs/heads/*:refs/heads/*' || true
  tip=$(git for-each-ref --count=1 --sort=-committerdate --format='%(objectname)' refs/heads)
fi
[[ $tip ]] || { echo 'it has no commits yet.' >&2 && exit 1; }
echo "$tip"
git pack-objects --revs --stdout --quiet --delta-base-offset <<<"$tip"
