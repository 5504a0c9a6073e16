// Sending uploaded files back. None ever runs as a page of the app.
import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { serveStatic } from "@hono/node-server/serve-static";
import { type Context, Hono } from "hono";
import sharp from "sharp";
import { open, refuse } from "../access";
import { findFile, pathOf, type StoredFile } from "./store";
import { RESIZABLE } from "./upload";

/** Other widths are rounded up, so that nobody can fill the disk by asking for each. */
const WIDTHS = [100, 200, 400, 800, 1200, 2000];
const SHOWN_IN_PLACE = /^(image|audio|video)\/|^application\/pdf$/;
const NO_FILE = "There is no such file.";

/** It is upright, and has lost its metadata, such as where it was taken. It is no data, and so is kept elsewhere. */
async function resized(id: string, asked: number): Promise<string> {
  const width = WIDTHS.find((width) => width >= asked) ?? WIDTHS.at(-1);
  const cached = path.join(os.tmpdir(), `upload-${id}-${width}.webp`);
  await fs.access(cached).catch(async () => {
    const draft = `${cached}.${crypto.randomUUID()}`;
    await sharp(pathOf(id)).autoOrient().resize({ width, withoutEnlargement: true }).webp().toFile(draft);
    await fs.rename(draft, cached);
  });
  return cached;
}

/** For a route of the app's own, which has decided that this person may have the file. */
export async function sendFile(c: Context, file: StoredFile | undefined): Promise<Response> {
  if (!file) refuse(404, NO_FILE);
  const width = RESIZABLE.includes(file.type) && Number(c.req.query("width"));
  const source = width ? await resized(file.id, width) : pathOf(file.id);
  const response = (await serveStatic({ path: source })(c, async () => {})) ?? refuse(404, NO_FILE);
  const disposition = SHOWN_IN_PLACE.test(file.type) ? "inline" : "attachment";
  const name = encodeURIComponent(file.name).replace(/['()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`);
  for (const [header, value] of Object.entries({
    "content-type": width ? "image/webp" : file.type,
    "content-disposition": `${disposition}; filename*=UTF-8''${name}`,
    "content-security-policy": "sandbox",
    "x-content-type-options": "nosniff",
    "cache-control": file.isPublic ? "public, max-age=3600" : "private, no-cache",
  })) {
    response.headers.set(header, value);
  }
  return response;
}

const routes = new Hono().basePath("/api");

routes.get("/files/:id{[0-9a-f]{32}}", open, async (c) => {
  const [file, user] = [await findFile(c.req.param("id")), c.get("user")];
  const mayRead = file?.isPublic || (user && (user.role === "admin" || user.id === file?.ownerId));
  return sendFile(c, mayRead ? file : undefined);
});

export default routes;
