import tailwindcss from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { build, defineConfig, type Plugin } from "vite";

/** Builds the scripts for previews and for the sandbox's browser. They share no chunk, and have fixed names. */
const injectedScripts: Plugin = {
  name: "injected-scripts",
  async writeBundle({ dir }) {
    const entries = { "injected.js": "src/injected/main.ts", "inspector.js": "src/injected/inspector/main.ts" };
    for (const [file, entry] of Object.entries(entries)) {
      const lib = { entry, name: "takeback", fileName: () => file };
      await build({
        configFile: false,
        build: { outDir: dir, emptyOutDir: false, copyPublicDir: false, lib: { ...lib, formats: ["iife"] } },
      });
    }
  },
};

export default defineConfig({
  plugins: [react(), tailwindcss(), injectedScripts],
  // The page's content security policy allows fonts from its own origin, and none from data: URLs.
  build: { assetsInlineLimit: 0 },
});
