import tailwindcss from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react(), tailwindcss()],
  // The page's content security policy allows fonts from its own origin, and none from data: URLs.
  build: { assetsInlineLimit: 0 },
});
