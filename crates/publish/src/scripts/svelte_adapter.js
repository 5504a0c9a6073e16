// A SvelteKit adapter, which takes the place of one for another host. It writes a handler that server.js runs.
import fs from "node:fs";

const OUT = ".svelte-kit/release";

export default () => ({
  name: "takeback",
  supports: { read: () => true, instrumentation: () => true },
  adapt(builder) {
    const { base } = builder.config.paths ?? builder.config.kit.paths;
    builder.writeClient(`${OUT}/client`);
    builder.writePrerendered(`${OUT}/client`);
    const server = builder.getServerDirectory();
    // SvelteKit 3 writes this module itself.
    if (builder.generateServerInstance) builder.generateServerInstance(`${server}/instance.js`);
    else {
      const manifest = builder.generateManifest({ relativePath: "./" });
      const code = `import { Server } from "./index.js";\nexport const server = new Server(${manifest});`;
      fs.writeFileSync(`${server}/instance.js`, code);
    }
    const handler = `import fs from "node:fs";
      import { Readable } from "node:stream";
      import { server } from "./instance.js";
      const read = (file) => Readable.toWeb(fs.createReadStream("${OUT}/client/" + file));
      await server.init({ env: process.env, read });
      export default {
        fetch(request, env, context) {
          const getClientAddress = () => request.headers.get("x-forwarded-for")?.split(",")[0] ?? "127.0.0.1";
          return server.respond(request, { getClientAddress, platform: { env, context, ctx: context } });
        },
      };`;
    fs.writeFileSync(`${server}/handler.js`, handler);
    builder.copy(server, `${OUT}/server`);
    fs.writeFileSync(`${OUT}/base`, `${base}/`);
  },
});
