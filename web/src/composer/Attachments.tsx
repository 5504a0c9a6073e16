import { Check, ChevronDown, File, Globe, Lock, MousePointerClick, X } from "lucide-react";
import { useEffect, useRef } from "react";
import { IconButton } from "../ui/Button";
import { Menu, MenuItem } from "../ui/Menu";
import type { Attachment } from "./attachment";
import type { ComposerState } from "./useComposer";

const THUMBNAIL_PIXELS = 80;

export function Attachments({ state }: { state: ComposerState }) {
  if (state.attachments.length === 0) return null;
  return (
    <ul
      aria-label="Attachments"
      className="grid max-h-44 grid-cols-[repeat(auto-fill,minmax(10.25rem,1fr))] gap-1.5 overflow-y-auto px-2.5 pt-2.5 text-left"
    >
      {state.attachments.map((item, index) => (
        <li key={item.id} className="flex items-center rounded-xl border bg-page p-1 text-xs">
          <span className="grid size-9 shrink-0 place-items-center overflow-hidden rounded-lg bg-well text-muted">
            {item.image ? <Thumbnail image={item.image} /> : item.element ? <MousePointerClick /> : <File />}
          </span>
          <div className="min-w-0 flex-1 pl-1.5">
            <p className="truncate font-medium" title={item.name}>
              {item.name}
            </p>
            {item.element ? (
              <p className="truncate text-muted">{item.element.place?.split("/").at(-1) ?? "Picked element"}</p>
            ) : (
              <UseMenu item={item} onChoose={(isAsset) => state.setAsset(item, isAsset)} />
            )}
          </div>
          <IconButton
            icon={X}
            label={`Remove attachment ${index + 1}`}
            className="size-6!"
            onClick={() => state.remove(item)}
          />
        </li>
      ))}
    </ul>
  );
}

function UseMenu({ item, onChoose }: { item: Attachment; onChoose(isAsset: boolean): void }) {
  const trigger = (
    <button
      type="button"
      className="-my-0.75 flex h-6 items-center gap-0.5 rounded font-medium whitespace-nowrap text-accent"
    >
      {item.isAsset ? "Public" : "Private"}
      <ChevronDown className="size-3" />
    </button>
  );
  return (
    <Menu trigger={trigger} align="start">
      <MenuItem
        icon={item.isAsset ? Lock : Check}
        hint="The agent reads it. It is not part of the app"
        onSelect={() => onChoose(false)}
      >
        Private
      </MenuItem>
      <MenuItem
        icon={item.isAsset ? Check : Globe}
        hint="Added to the app, where all who open it can get it"
        onSelect={() => onChoose(true)}
      >
        Public
      </MenuItem>
    </Menu>
  );
}

/** A canvas needs no `data:` or `blob:` source in the content security policy. */
function Thumbnail({ image }: { image: Blob }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    void createImageBitmap(image).then((picture) => {
      const scale = THUMBNAIL_PIXELS / Math.max(picture.width, picture.height);
      const [width, height] = [picture.width * scale, picture.height * scale];
      const [left, top] = [(THUMBNAIL_PIXELS - width) / 2, (THUMBNAIL_PIXELS - height) / 2];
      canvas.current?.getContext("2d")?.drawImage(picture, left, top, width, height);
      picture.close();
    });
  }, [image]);
  return <canvas ref={canvas} width={THUMBNAIL_PIXELS} height={THUMBNAIL_PIXELS} className="size-full" />;
}
