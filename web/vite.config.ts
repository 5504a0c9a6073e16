import tailwindcss from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { build, defineConfig, type Plugin } from "vite";

const FIRST_SCREEN_BYTES = 200_000;

/** Builds the scripts for previews and for the sandbox's browser. They share no chunk, and have fixed names. */
const injectedScripts: Plugin = {
  name: "injected-scripts",
  async writeBundle({ dir }) {
    const scripts = [
      ["injected.js", "src/injected/main.ts", "iife"],
      ["inspector.js", "src/injected/inspector/main.ts", "iife"],
      ["explorer.js", "src/injected/explorer/main.ts", "iife"],
      ["picker.js", "src/picker/main.ts", "es"],
    ] as const;
    for (const [file, entry, format] of scripts) {
      const lib = { entry, name: "takeback", fileName: () => file, formats: [format] };
      await build({ configFile: false, build: { outDir: dir, emptyOutDir: false, copyPublicDir: false, lib } });
    }
    // As it is published, with its licence.
    await this.fs.copyFile("node_modules/axe-core/axe.min.js", `${dir}/axe.js`);
  },
};

/** Fails the build if the scripts that must load before anything shows have grown too large. */
const firstScreenBudget: Plugin = {
  name: "first-screen-budget",
  async writeBundle(_, bundle) {
    const chunks = Object.values(bundle).filter((file) => file.type === "chunk");
    const needed = new Set(chunks.filter(({ isEntry }) => isEntry));
    for (const { imports } of needed) {
      for (const chunk of chunks.filter(({ fileName }) => imports.includes(fileName))) needed.add(chunk);
    }
    let bytes = 0;
    for (const { code } of needed) bytes += await gzippedSize(code);
    const size = `The first screen loads ${bytes} bytes of gzipped script, and the limit is ${FIRST_SCREEN_BYTES}.`;
    if (bytes >= FIRST_SCREEN_BYTES) this.error(`${size} Import what it does not need with lazy().`);
    this.info(size);
  },
};

async function gzippedSize(text: string): Promise<number> {
  const gzipped = new Blob([text]).stream().pipeThrough(new CompressionStream("gzip"));
  return (await new Response(gzipped).blob()).size;
}

export default defineConfig({
  plugins: [react(), tailwindcss(), injectedScripts, firstScreenBudget],
  // The page's content security policy allows fonts from its own origin, and none from data: URLs.
  build: { assetsInlineLimit: 0 },
});
