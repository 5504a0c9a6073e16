// Adds the server to the app's own Vite config, for `npm run dev` and `npm run build`.
import path from "node:path";
import { getRequestListener } from "@hono/node-server";
import { defineConfig, loadConfigFromFile, mergeConfig, type Plugin, type UserConfig } from "vite";

const server: Plugin = {
  name: "server",
  enforce: "pre",
  configureServer(vite) {
    const load = () => vite.ssrLoadModule("/server/with-services.ts");
    const isForRoutes = ({ url = "" }) => /^\/api([/?]|$)/.test(url);
    const routes = getRequestListener(async (request, env) => (await load()).default.fetch(request, env));
    vite.middlewares.use((request, response, next) => (isForRoutes(request) ? routes(request, response) : next()));
    vite.httpServer?.on("upgrade", async (request, socket, head) => {
      if (!isForRoutes(request)) return;
      const { upgrade } = await load().catch(() => ({ upgrade: undefined }));
      return upgrade ? upgrade(request, socket, head) : socket.destroy();
    });
  },
  load(id) {
    const file = path.relative(this.environment.config.root, id);
    if (this.environment.name === "client" && /^(server|src[/\\]db)[/\\]/.test(file)) {
      this.error(`${file} is server code, which the page cannot import. Call a route instead.`);
    }
  },
};

const withServer: UserConfig = {
  plugins: [server],
  builder: {},
  environments: {
    client: { build: { outDir: "dist/client" } },
    ssr: { build: { outDir: "dist/server", copyPublicDir: false, rolldownOptions: { input: "server/main.ts" } } },
  },
};

export default defineConfig(async (env) => mergeConfig((await loadConfigFromFile(env))?.config ?? {}, withServer));
