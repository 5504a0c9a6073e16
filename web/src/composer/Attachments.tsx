import { X } from "lucide-react";
import { useEffect, useRef } from "react";
import type { Attachment } from "./images";

const THUMBNAIL_PIXELS = 112;

export function Attachments({ items, onRemove }: { items: Attachment[]; onRemove(item: Attachment): void }) {
  if (items.length === 0) return null;
  return (
    <div className="flex flex-wrap gap-2.5 px-3.5 pt-3.5">
      {items.map((item, index) => (
        <div key={item.id} className="relative">
          <Thumbnail {...item} />
          <button
            type="button"
            aria-label={`Remove image ${index + 1}`}
            onClick={() => onRemove(item)}
            className="absolute -top-2 -right-2 grid size-6 place-items-center rounded-full border bg-card"
          >
            <X className="size-3" />
          </button>
        </div>
      ))}
    </div>
  );
}

/** A canvas needs no `data:` or `blob:` source in the content security policy. */
function Thumbnail({ name, picture }: Attachment) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    const side = Math.min(picture.width, picture.height);
    const [left, top] = [(picture.width - side) / 2, (picture.height - side) / 2];
    canvas.current
      ?.getContext("2d")
      ?.drawImage(picture, left, top, side, side, 0, 0, THUMBNAIL_PIXELS, THUMBNAIL_PIXELS);
  }, [picture]);
  return (
    <canvas
      ref={canvas}
      role="img"
      aria-label={name}
      width={THUMBNAIL_PIXELS}
      height={THUMBNAIL_PIXELS}
      className="size-14 rounded-lg border"
    />
  );
}
