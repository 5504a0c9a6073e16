// A file is known by its percent-encoded path, which is exact even where its name is not UTF-8. The root is "".

/** Percent-encodes a path in the same way as the server does. */
export function encodePath(path: string): string {
  const encode = (byte: number) => {
    const letter = String.fromCharCode(byte);
    return /[\w/.-]/.test(letter) ? letter : `%${byte.toString(16).toUpperCase().padStart(2, "0")}`;
  };
  return Array.from(new TextEncoder().encode(path), encode).join("");
}

export function decodePath(path: string): string {
  const bytes = (path.match(/%..|./g) ?? []).map((part) =>
    part.length > 1 ? Number.parseInt(part.slice(1), 16) : part.charCodeAt(0),
  );
  return new TextDecoder().decode(Uint8Array.from(bytes));
}

export const nameOf = (path: string) => decodePath(path.slice(path.lastIndexOf("/") + 1));
export const folderOf = (path: string) => path.slice(0, Math.max(path.lastIndexOf("/"), 0));
export const inFolder = (folder: string, path: string) => (folder ? `${folder}/${path}` : path);
export const isWithin = (folder: string, path: string) => path === folder || path.startsWith(`${folder}/`);

export function foldersAbove(path: string): string[] {
  const folder = folderOf(path);
  return folder ? [...foldersAbove(folder), folder] : [];
}

/** Where `path` is once `from` has been renamed to `to`. */
export function afterRename(path: string, from: string, to: string): string {
  return isWithin(from, path) ? to + path.slice(from.length) : path;
}

/** Turns a typed path into an encoded one. It refuses `..`, which a browser would resolve before the server saw it. */
export function parseTypedPath(typed: string): string {
  const parts = typed.split("/").filter((part) => part && part !== ".");
  if (parts.length === 0) throw new Error("Give it a name.");
  if (parts.includes("..")) throw new Error('A path starts at the top of the app, and has no "..".');
  return encodePath(parts.join("/"));
}
