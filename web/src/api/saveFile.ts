import { call } from "./client";

/** Saves a reply as a download. Unlike a link, it lets the page show an error. */
export async function saveFile(request: Promise<{ data?: Blob; error?: unknown; response: Response }>) {
  const file = await call(request);
  const header = (await request).response.headers.get("content-disposition") ?? "";
  // The header's last name is the exact one: `filename="…"`, or `filename*=UTF-8''…` after it.
  const name = decodeURIComponent(/([^"']+)"?$/.exec(header)?.[1] ?? "");
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
