import clsx from "clsx";

const NEARLY_FULL = 0.9;

interface Props {
  label: string;
  /** Null if it is not known. */
  used: number | null;
  /** Without a limit, no bar is drawn. */
  limit?: number | null;
  format?(amount: number): string;
  /** Set if reaching the limit is good, as for the pool of ready sandboxes. The bar then never turns to a warning. */
  fullIsGood?: boolean;
}

export function Meter({ label, used, limit, format = String, fullIsGood }: Props) {
  const isLimited = typeof limit === "number";
  const share = limit ? Math.min(1, (used ?? 0) / limit) : 1;
  return (
    <div className="min-w-0 text-xs">
      <p className="text-muted">{label}</p>
      <p>
        <span className="text-sm font-semibold">{used === null ? "Unknown" : format(used)}</span>
        {isLimited && <span className="text-muted"> of {format(limit)}</span>}
      </p>
      {isLimited && (
        <div aria-hidden className="mt-1 h-1.5 overflow-hidden rounded-full bg-line">
          <div
            className={clsx("h-full rounded-full", share >= NEARLY_FULL && !fullIsGood ? "bg-warn" : "bg-accent")}
            style={{ width: `${share * 100}%` }}
          />
        </div>
      )}
    </div>
  );
}
