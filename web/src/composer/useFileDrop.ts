import { useEffect, useState } from "react";

/** Takes files that are dropped anywhere on the page, unless something else takes them. True while they hover. */
export function useFileDrop(onFiles: (files: File[]) => void): boolean {
  const [hovering, setHovering] = useState(false);
  useEffect(() => {
    function onDrag(event: DragEvent) {
      const isOurs = Boolean(event.dataTransfer?.types.includes("Files")) && !event.defaultPrevented;
      setHovering(isOurs && event.type === "dragover");
      if (!isOurs) return;
      event.preventDefault();
      if (event.type === "drop") onFiles([...(event.dataTransfer?.files ?? [])]);
    }
    const listening = new AbortController();
    for (const name of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(name, onDrag, { signal: listening.signal });
    }
    return () => listening.abort();
  }, [onFiles]);
  return hovering;
}
