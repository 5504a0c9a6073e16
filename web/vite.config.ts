import tailwindcss from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { build, defineConfig, type Plugin } from "vite";

/** Builds the script that the server adds to previews. It shares no chunk with the page, and has a fixed name. */
const injectedScript: Plugin = {
  name: "injected-script",
  async writeBundle({ dir }) {
    const lib = { entry: "src/injected/main.ts", name: "injected", fileName: () => "injected.js" };
    await build({
      configFile: false,
      build: { outDir: dir, emptyOutDir: false, copyPublicDir: false, lib: { ...lib, formats: ["iife"] } },
    });
  },
};

export default defineConfig({
  plugins: [react(), tailwindcss(), injectedScript],
  // The page's content security policy allows fonts from its own origin, and none from data: URLs.
  build: { assetsInlineLimit: 0 },
});
