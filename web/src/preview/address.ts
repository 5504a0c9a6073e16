import { MAX_ADDRESS_CHARS } from "../injected/messages";

/** A path with its query and fragment, from whatever was typed or posted. It never leads out of the app. */
export function normalizeAddress(text: string, origin: string): string {
  const trimmed = text.slice(0, MAX_ADDRESS_CHARS).trim();
  const own = trimmed.startsWith(origin) ? trimmed.slice(origin.length) : trimmed;
  const { pathname, search, hash } = new URL(`${origin}/${own.replace(/^\/+/, "")}`);
  return pathname + search + hash;
}

/** An address with its percent escapes decoded, as browsers show it. */
export function readableAddress(address: string): string {
  try {
    return decodeURI(address.replaceAll("%25", "%2525"));
  } catch {
    return address;
  }
}

/** The address to open on another device. On a LAN it keeps the preview's query, which lets that device in. */
export function addressForOthers(previewUrl: string, address: string): string {
  const { origin, searchParams } = new URL(previewUrl);
  const url = new URL(origin + address);
  for (const [name, value] of searchParams) url.searchParams.set(name, value);
  return url.href;
}
