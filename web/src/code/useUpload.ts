import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { hasCode } from "../api/client";
import { MAX_FILE_BYTES } from "../api/limits";
import { refresh } from "../api/refresh";
import { count, formatBytes } from "../lib/format";
import { saveVersion, writeFile } from "./api";
import { decodePath, encodePath, inFolder } from "./paths";

export interface Upload {
  path: string;
  file: File;
}

/** Uploads files as one version. Those that would replace a file are held back in `conflicts`, to be asked about. */
export function useUpload(id: string, onAdded: (path: string) => void) {
  const [conflicts, setConflicts] = useState<Upload[]>([]);
  const [progress, setProgress] = useState("");
  const { mutate, isPending } = useMutation({
    scope: { id: `upload ${id}` },
    async mutationFn({ files, replace }: { files: Upload[] | Promise<Upload[]>; replace: boolean }) {
      const uploads = await files;
      const huge = uploads.find(({ file }) => file.size > MAX_FILE_BYTES);
      if (huge) throw new Error(`Nothing was added: ${huge.file.name} is larger than ${formatBytes(MAX_FILE_BYTES)}.`);
      const added: string[] = [];
      try {
        for (const [index, upload] of uploads.entries()) {
          setProgress(`Uploading ${index + 1} of ${uploads.length}…`);
          try {
            await writeFile(id, upload.path, upload.file, replace ? "*" : null, false);
            added.push(upload.path);
          } catch (error) {
            if (replace || !hasCode(error, "file_changed")) throw error;
            setConflicts((others) => [...others, upload]);
          }
        }
      } finally {
        const [first] = added;
        if (first) {
          await saveVersion(id, `Upload ${added.length > 1 ? count(added.length, "file") : decodePath(first)}`);
          onAdded(first);
        }
      }
    },
    onSettled: () => refresh("files", id),
  });
  return {
    progress: isPending ? progress : "",
    conflicts: isPending ? [] : conflicts,
    add: (files: Upload[] | Promise<Upload[]>) => mutate({ files, replace: false }),
    resolve(replace: boolean) {
      if (replace) mutate({ files: conflicts, replace });
      setConflicts([]);
    },
  };
}

export const uploadOf = (file: File, folder: string): Upload => ({
  path: inFolder(folder, encodePath(file.name)),
  file,
});

/** The files of a drop. Folders are walked, except `node_modules` and `.git`. */
export async function dropped({ items }: DataTransfer, folder: string): Promise<Upload[]> {
  // The items can be read only during the event, so before anything is awaited.
  const found = Array.from(items, (item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry ? walk(entry, folder) : file ? [uploadOf(file, folder)] : [];
  });
  return (await Promise.all(found)).flat();
}

async function walk(entry: FileSystemEntry, folder: string): Promise<Upload[]> {
  if (entry.name === "node_modules" || entry.name === ".git") return [];
  if (entry.isFile) {
    return [
      uploadOf(await new Promise((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject)), folder),
    ];
  }
  const [reader, inner] = [
    (entry as FileSystemDirectoryEntry).createReader(),
    inFolder(folder, encodePath(entry.name)),
  ];
  const uploads: Upload[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return uploads;
    for (const child of batch) uploads.push(...(await walk(child, inner)));
  }
}
