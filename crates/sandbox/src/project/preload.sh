# Runs a command so that each Node below it first loads a script. $0 is the script's name, and $1 its text.
file=~/.takeback/$0.cjs script=$1
# Next.js keeps only one --require for its workers, so the script loads the one that it replaces.
if [[ $NODE_OPTIONS =~ ^--require=([^ ]+)$ ]]; then script="require('${BASH_REMATCH[1]}'); $script" NODE_OPTIONS=; fi
[[ -f $file && $(<"$file") == "$script" ]] || { mkdir -p "${file%/*}" && printf %s "$script" >"$file"; }
# A bash below would otherwise set the app's usual variables again.
export NODE_OPTIONS="--require=$file${NODE_OPTIONS:+ $NODE_OPTIONS}" BASH_ENV=
exec "${@:2}"
