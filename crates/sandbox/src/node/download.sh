# Installs Node $1 and npm $2 from the npm registry. ./node_modules/runtime then looks like a release from nodejs.org.
set -e
echo '{}' >package.json
rm -f package-lock.json
npm install --no-save --ignore-scripts --loglevel=error --cache downloads \
  "runtime@npm:node-linux-$(node -p process.arch)@$1" "npm@$2"
rm -rf downloads
for program in npm npx; do
  ln -s "../../npm/bin/$program-cli.js" "node_modules/runtime/bin/$program"
done
# Official builds need glibc, and a recent one.
node_modules/runtime/bin/node --version
