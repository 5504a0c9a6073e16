// Gives a built page what a phone needs to put it on its home screen, unless it has its own: a manifest and icons.
import { createHash } from "node:crypto";
import fs from "node:fs";
import zlib from "node:zlib";

const colours = ["4f46e5", "0e7490", "047857", "b45309", "be123c", "7e22ce", "1d4ed8", "c2410c"];

function chunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  const whole = Buffer.concat([Buffer.alloc(4), body, Buffer.alloc(4)]);
  whole.writeUInt32BE(data.length);
  whole.writeUInt32BE(zlib.crc32(body), whole.length - 4);
  return whole;
}

// A mirrored pattern of 5 by 5 cells. It fills the middle half, which is what a round mask leaves whole.
function icon(size, seed, colour) {
  const cell = (position) => Math.floor((position / size - 0.25) * 10);
  const isLit = (column, row) =>
    [column, row].every((index) => index >= 0 && index < 5) && seed[1 + row * 3 + Math.abs(column - 2)] % 5 < 3;
  // Each line begins with its filter, which is none.
  const lines = Buffer.alloc(size * (size + 1));
  for (let y = 0; y < size; y++) {
    for (let x = 0; x < size; x++) lines[y * (size + 1) + 1 + x] = Number(isLit(cell(x), cell(y)));
  }
  // Width, height, 8 bits for each pixel, and colours from a palette.
  const header = Buffer.from([0, 0, size >> 8, size, 0, 0, size >> 8, size, 8, 3, 0, 0, 0]);
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", header),
    chunk("PLTE", Buffer.from(`${colour}ffffff`, "hex")),
    chunk("IDAT", zlib.deflateSync(lines)),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

export function addHomeScreen(pageFolder, base, name) {
  const folder = `${pageFolder}/`;
  if (!fs.lstatSync(`${folder}index.html`, { throwIfNoEntry: false })?.isFile()) return;
  const seed = createHash("sha256").update(name).digest();
  const colour = colours[seed[0] % colours.length];
  // As Latin-1, so that every other byte is written back as it was.
  const page = fs.readFileSync(`${folder}index.html`, "latin1");
  const hasLink = (rel) => new RegExp(`<link[^>]+rel=["']?${rel}`, "i").test(page);
  if (hasLink("manifest")) return;

  const add = (file, content) => fs.existsSync(folder + file) || fs.writeFileSync(folder + file, content);
  const icons = [192, 512].map((size) => {
    add(`app-icon-${size}.png`, icon(size, seed, colour));
    return { src: `app-icon-${size}.png`, sizes: `${size}x${size}`, type: "image/png", purpose: "any maskable" };
  });
  const manifest = { name, start_url: ".", display: "standalone", theme_color: `#${colour}`, icons };
  add("manifest.webmanifest", JSON.stringify(manifest));

  // Without credentials, the manifest of a site with a password would be refused.
  let links = `<link rel="manifest" href="${encodeURI(base)}manifest.webmanifest" crossorigin="use-credentials">`;
  if (!hasLink("apple-touch-icon")) links += `<link rel="apple-touch-icon" href="${encodeURI(base)}app-icon-192.png">`;
  const end = page.search(/<\/head\s*>|<body[\s>]/i);
  if (end >= 0) fs.writeFileSync(`${folder}index.html`, page.slice(0, end) + links + page.slice(end), "latin1");
}
