// Runs a package's build script. Two kinds of failure say nothing about the site, so it tries again without them.
import { spawnSync } from "node:child_process";
import { readJson, write } from "./files.js";

const TYPE_CHECK = /^(npx )?(tsc|vue-tsc|svelte-check|astro check)\b|^\w+ run (type-?check|check)$/;
const GOOGLE_FONT = /https:\/\/fonts\.googleapis\.com\/css2\?\S*display=[a-z]+/g;
// An app that does not list Vite is given the package, but not its command.
const VITE_BUILD = `node "$(node -p 'require.resolve("vite/package.json").replace(/package.json$/, "")')bin/vite.js" build`;
const FONT_ANSWERS = "/tmp/google-fonts.json";

/** Its message is for the maker. */
export class BuildFailure extends Error {}

function run(command, folder, settings) {
  const env = {
    // Nitro, which Nuxt and TanStack Start use, may otherwise build for Cloudflare or Vercel.
    NITRO_PRESET: "node-server",
    ...process.env,
    PATH: `${folder}/node_modules/.bin:/app/node_modules/.bin:${process.env.PATH}`,
    ...settings,
  };
  const { status, stdout } = spawnSync("bash", ["-c", `exec 2>&1; ${command}`], {
    cwd: folder,
    env,
    encoding: "utf8",
    maxBuffer: 256 << 20,
  });
  return { failed: status !== 0, output: stdout ?? "" };
}

/** `tsc -b && vite build` without its first step. Nothing if there is no such step, or no bundler follows. */
function withoutTypeCheck(script) {
  const steps = script.split("&&").map((step) => step.trim());
  const rest = steps.filter((step) => !TYPE_CHECK.test(step));
  return rest.length < steps.length && /\b(vite|astro|next) build\b/.test(rest.join()) && rest.join(" && ");
}

export function compile(folder, manager, notes) {
  const script = readJson(`${folder}/package.json`).scripts?.build;
  let command = script ? `${manager} run build` : VITE_BUILD;
  let result = run(command, folder);

  const unchecked =
    result.failed && script && /\bts\(?\d{4}|\b\d+ errors?\b/i.test(result.output) && withoutTypeCheck(script);
  if (unchecked) {
    command = unchecked;
    result = run(command, folder);
    notes.push("The app has type errors, so it was built without its type check. Ask the agent to fix them.");
  }

  // Next.js downloads Google's fonts as it builds. An empty style sheet for each leaves the fallback font.
  const fonts = {};
  while (result.failed && result.output.includes("next/font")) {
    const missing = (result.output.match(GOOGLE_FONT) ?? []).filter((url) => !fonts[url]);
    if (missing.length === 0) break;
    for (const url of missing) fonts[url] = "/* unavailable */";
    write(FONT_ANSWERS, JSON.stringify(fonts));
    result = run(command, folder, { NEXT_FONT_GOOGLE_MOCKED_RESPONSES: FONT_ANSWERS });
  }
  if (Object.keys(fonts).length > 0) {
    notes.push(
      "The build could not reach fonts.googleapis.com, so the site shows a standard font in place of Google's.",
    );
  }
  if (result.failed) throw new BuildFailure(result.output);
}
