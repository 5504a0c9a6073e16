// Adds the server to the app's own Vite config, for `npm run dev` and `npm run build`.
import path from "node:path";
import { getRequestListener } from "@hono/node-server";
import { defineConfig, loadConfigFromFile, mergeConfig, type Plugin, type UserConfig } from "vite";

const server: Plugin = {
  name: "server",
  enforce: "pre",
  configureServer(vite) {
    const routes = getRequestListener(async (request, env) => {
      const { default: api } = await vite.ssrLoadModule("/server/api.ts");
      return api.fetch(request, env);
    });
    vite.middlewares.use((request, response, next) => {
      return /^\/api([/?]|$)/.test(request.url ?? "") ? routes(request, response) : next();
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
