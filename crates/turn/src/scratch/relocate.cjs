// Node loads this before a scratch server. It moves the ports and the paths that the app has written into its code.
const fs = require("node:fs");
const net = require("node:net");

const OFFSET = Number(process.env.TAKEBACK_PORT_OFFSET);
const { DATA_DIR } = process.env;

// The dev server has the app's usual ports. Port 0 stands for any free one.
const movePort = (port) => (Number(port) > 0 && Number(port) + OFFSET < 0x10000 ? Number(port) + OFFSET : port);
const { listen } = net.Server.prototype;
net.Server.prototype.listen = function (...given) {
  if (given[0]?.port) given[0] = { ...given[0], port: movePort(given[0].port) };
  else if (["number", "string"].includes(typeof given[0])) given[0] = movePort(given[0]);
  return listen.apply(this, given);
};

const movePath = (path) => (typeof path === "string" ? path.replace(/^\/data(?=\/|$)/, DATA_DIR) : path);
for (const functions of [fs, fs.promises]) {
  for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(functions))) {
    if (typeof value !== "function" || !/^[a-z]/.test(name)) continue;
    const paths = /^(copyFile|cp|link|rename|symlink)(Sync)?$/.test(name) ? 2 : 1;
    const moved = (given) => given.map((it, at) => (at < paths ? movePath(it) : it));
    functions[name] = new Proxy(value, { apply: (original, self, given) => original.apply(self, moved(given)) });
  }
}
require("node:module").syncBuiltinESMExports();
