import { useQuery } from "@tanstack/react-query";
import { reachQuery } from "../api/queries";

/** Warns if the page was opened at another origin than the server's own. A preview posts messages only to that one. */
export function OtherAddress() {
  const own = useQuery(reachQuery).data?.builder_url;
  if (!own || own === location.origin) return null;
  return (
    <p className="border-b bg-warn-soft px-4 py-1.5 text-xs wrap-anywhere">
      Picking, the path bar and the console work only at{" "}
      <a href={own + location.pathname} className="font-medium underline">
        {own}
      </a>
      .
    </p>
  );
}
