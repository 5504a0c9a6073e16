import { type DragEvent, type ReactNode, useState } from "react";
import { decodePath } from "./paths";
import { dropped, type Upload } from "./useUpload";

interface Props {
  /** Where files go, unless they are dropped on an element that names another in `data-folder`. */
  folder: string;
  onDrop(files: Promise<Upload[]>): void;
  className: string;
  children: ReactNode;
}

export function DropZone({ folder, onDrop, className, children }: Props) {
  const [over, setOver] = useState<string>();
  /**
   * Takes a drag of files, and returns the folder that it is over. It runs in the capture phase, or the editor would
   * paste a dropped file into the open one.
   */
  function claim(event: DragEvent): string | undefined {
    if (!event.dataTransfer.types.includes("Files")) return undefined;
    event.preventDefault();
    event.stopPropagation();
    return (event.target as Element).closest<HTMLElement>("[data-folder]")?.dataset.folder ?? folder;
  }
  return (
    <div
      className={className}
      onDragOverCapture={(event) => setOver(claim(event))}
      onDragLeaveCapture={({ currentTarget, relatedTarget }) =>
        !currentTarget.contains(relatedTarget as Node | null) && setOver(undefined)
      }
      onDropCapture={(event) => {
        const into = claim(event);
        setOver(undefined);
        if (into !== undefined) onDrop(dropped(event.dataTransfer, into));
      }}
    >
      {children}
      {over !== undefined && (
        <div className="pointer-events-none absolute inset-1 z-10 flex items-end justify-center rounded-xl border-2 border-dashed border-accent p-6">
          <p className="rounded-lg bg-accent px-3 py-1.5 font-medium text-on-accent wrap-anywhere">
            Drop to add to {over ? decodePath(over) : "the top folder"}
          </p>
        </div>
      )}
    </div>
  );
}
