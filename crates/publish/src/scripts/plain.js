// Picks the files of a site that has no build. Its folder may also hold notes, exports and keys.
import fs from "node:fs";
import path from "node:path";
import { filesIn, isHidden, readText } from "./files.js";

const ALWAYS_PUBLIC =
  /\.(html?|css|webmanifest|a?png|jpe?g|gif|webp|avif|svg|ico|woff2?|[ot]tf|eot|mp[34]|webm|ogg|wav|m4a)$/i;
const BY_CONVENTION = /^(\.well-known\/.*|(robots|ads|app-ads|humans|llms)\.txt|sitemap[^/]*\.xml)$/;
const MAY_NAME_FILES = /\.(html?|css|m?js|jsx|json|webmanifest|svg|xml|gltf)$/i;
const NEVER_PUBLIC = /\.(pem|key|p12|pfx|env|php)$|(^|\/)id_(rsa|ecdsa|ed25519)$/i;
const SHOWN_NAMES = 8;

/** Whether the text has the file's name as a whole word, or builds addresses in its folder, as `data/${id}.json` does. */
function names(text, file) {
  const name = path.basename(file);
  const spellings = [name, encodeURI(name), name.normalize("NFC")].map(escapeRegExp);
  if (new RegExp(`(?<![\\w.-])(${spellings.join("|")})(?![\\w-]|\\.\\w)`).test(text)) return true;
  const folders = path.dirname(file).split("/").map(escapeRegExp);
  return file.includes("/") && new RegExp(`\\b(${folders.join("|")})/(\\$\\{|["']\\s*\\+)`).test(text);
}

const escapeRegExp = (text) => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");

/** Copies pages, styles and media, and each other file that one of the copied files names. */
export function copyPlainSite(from, to, notes) {
  const all = filesIn(from).filter((file) => !isHidden(file));
  const isPublic = (file) => ALWAYS_PUBLIC.test(file) || BY_CONVENTION.test(file);
  const chosen = all.filter(isPublic);
  const left = new Set(all.filter((file) => !isPublic(file)));
  for (const file of chosen) {
    fs.cpSync(path.join(from, file), path.join(to, file));
    if (!MAY_NAME_FILES.test(file)) continue;
    const text = readText(path.join(from, file));
    for (const other of left) {
      if (!NEVER_PUBLIC.test(other) && names(text, other) && left.delete(other)) chosen.push(other);
    }
  }
  if (left.size === 0) return;
  const more = left.size > SHOWN_NAMES ? ` and ${left.size - SHOWN_NAMES} more` : "";
  const shown = [...left].slice(0, SHOWN_NAMES).join(", ");
  notes.push(`These files were not published, because no page uses them: ${shown}${more}.`);
}
