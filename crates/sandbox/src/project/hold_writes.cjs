// Node loads this before an app's server. Other sites have no scratch copy, so while the server answers the explorer,
// which presses whatever it finds, it may read from them but not write to them.
{
  const { AsyncLocalStorage } = require("node:async_hooks");
  const [http, https] = [require("node:http"), require("node:https")];
  const answering = new AsyncLocalStorage();

  const { emit } = http.Server.prototype;
  http.Server.prototype.emit = function (event, ...details) {
    const pass = () => emit.call(this, event, ...details);
    const isExplorers = event === "request" && details[0].headers["user-agent"]?.includes(EXPLORER_MARK);
    return isExplorers ? answering.run(details[1], pass) : pass();
  };

  const refuseWrite = (host, method) => {
    const response = answering.getStore();
    if (!response || /^(GET|HEAD)$/i.test(method ?? "GET") || /^(localhost|127\.|\[?::1)/.test(host)) return;
    if (!response.headersSent) response.setHeader("takeback-held", "1");
    throw new Error(`Takeback's checks write nothing to ${host}.`);
  };

  const { fetch } = globalThis;
  globalThis.fetch = async (input, init) => {
    const url = String(input?.url ?? input);
    if (URL.canParse(url)) refuseWrite(new URL(url).hostname, init?.method ?? input.method);
    return fetch(input, init);
  };

  for (const client of [http, https]) {
    const { request } = client;
    client.request = (...given) => {
      const options = Object.assign({}, ...given.filter((it) => typeof it === "object"));
      // A client that uses a proxy has the whole address as its path.
      const url = [given[0], options.path].find((it) => URL.canParse(it));
      const host = url ? new URL(url).hostname : (options.hostname ?? options.host ?? "localhost");
      if (options.method !== "CONNECT") refuseWrite(host, options.method);
      return request(...given);
    };
  }
  require("node:module").syncBuiltinESMExports();
}
