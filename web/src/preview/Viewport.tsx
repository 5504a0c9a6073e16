import clsx from "clsx";
import { Check, Monitor, MonitorSmartphone, Smartphone, Tablet } from "lucide-react";
import { type ReactNode, useCallback, useState } from "react";
import { IconButton } from "../ui/Button";
import { Menu, MenuItem } from "../ui/Menu";

/** In CSS pixels. Null fills the panel. */
export type Width = number | null;

const widths = [
  { width: null, label: "Fit the panel", icon: MonitorSmartphone },
  { width: 390, label: "Phone", icon: Smartphone },
  { width: 820, label: "Tablet", icon: Tablet },
  { width: 1280, label: "Desktop", icon: Monitor },
] as const;

const MARGIN = 16;

export function WidthMenu({ width, onChoose }: { width: Width; onChoose(width: Width): void }) {
  const { icon } = widths.find((each) => each.width === width) ?? widths[0];
  return (
    <Menu trigger={<IconButton icon={icon} label="Screen width" />}>
      {widths.map((each) => (
        <MenuItem
          key={each.label}
          icon={each.width === width ? Check : each.icon}
          onSelect={() => onChoose(each.width)}
        >
          {each.label} {each.width && <span className="text-xs text-muted">{each.width} px</span>}
        </MenuItem>
      ))}
    </Menu>
  );
}

/** Lays the app out at `width`, and scales it down if the panel is narrower. `overlay` covers it, unscaled. */
export function Viewport({ width, overlay, children }: { width: Width; overlay: ReactNode; children: ReactNode }) {
  const [room, setRoom] = useState(Number.POSITIVE_INFINITY);
  const measure = useCallback((panel: HTMLDivElement) => {
    const observer = new ResizeObserver(() => setRoom(panel.clientWidth));
    observer.observe(panel);
    return () => observer.disconnect();
  }, []);
  const scale = width ? Math.min(1, room / width) : 1;
  const framed = width !== null && room >= width + 2 * MARGIN;
  return (
    <div ref={measure} className="absolute inset-0 overflow-clip" style={{ paddingBlock: framed ? MARGIN : 0 }}>
      <div
        className={clsx("relative mx-auto h-full overflow-clip", framed && "rounded-2xl shadow-card ring-1 ring-line")}
        style={{ width: width ? width * scale : undefined }}
      >
        <div
          className="origin-top-left"
          style={{ width: width ?? undefined, height: `${100 / scale}%`, scale: scale < 1 ? scale : undefined }}
        >
          {children}
        </div>
        {overlay}
      </div>
    </div>
  );
}
