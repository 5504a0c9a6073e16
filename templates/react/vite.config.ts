import tailwindcss from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react(), tailwindcss()],
  // Bundled at start, so that importing one of these for the first time does not reload the page.
  optimizeDeps: {
    include: [
      "react",
      "react-dom",
      "react-dom/client",
      "lucide-react",
      "@tanstack/react-query",
      "partysocket/ws",
      "radix-ui",
      "react-router",
      "recharts",
      "sonner",
      "zod",
    ],
  },
});
