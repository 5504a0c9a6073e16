# Vite serves the folder $1 even if the project does not list it, as with plain HTML. Then it gets release $2.
set -e
(cd "$1" && node --eval 'require.resolve("vite/package.json")' 2>/dev/null) && exit
# Apart from the project, whose package.json and lockfile must not change.
npm install --prefix ~/.takeback/vite --prefer-offline --loglevel=error "vite@$2" >&2
mkdir -p node_modules
ln -sfn ~/.takeback/vite/node_modules/vite node_modules/vite
