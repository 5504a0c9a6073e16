import { useQuery } from "@tanstack/react-query";
import { encode } from "uqr";
import { reachQuery } from "../api/queries";
import type { Reach } from "../api/types";
import { Problem } from "../ui/Callout";
import { Dialog } from "../ui/Dialog";
import { Output } from "../ui/Output";
import { Waiting } from "../ui/Spinner";

export default function PhoneDialog({ url, onClose }: { url: string; onClose(): void }) {
  const { data: reach, error } = useQuery(reachQuery);
  const works = reach?.has_domain && reach.on_network;
  const description = works
    ? "Scan this with a phone that can reach the server. Whoever has the address can use the app."
    : reach
      ? "This address works only on the machine that runs Takeback, so there is no code to scan."
      : "";
  return (
    <Dialog title="Open on your phone" description={description} onClose={onClose}>
      {works && (
        <>
          <QrCode text={url} />
          <p className="text-center text-xs text-muted select-all wrap-anywhere">{url}</p>
        </>
      )}
      {reach && !works && <HowToOpenUp reach={reach} />}
      {!reach && (error ? <Problem>{error.message}</Problem> : <Waiting>Asking the server…</Waiting>)}
    </Dialog>
  );
}

function HowToOpenUp({ reach }: { reach: Reach }) {
  const { hostname, port } = new URL(reach.builder_url);
  const domain = reach.has_domain ? hostname : "takeback.example.org";
  return (
    <>
      <p>
        {reach.has_domain
          ? "The server has a name, but listens only to its own machine. Start it again like this:"
          : "To change that, point a DNS name and all names below it at that machine. Then start the server with it:"}
      </p>
      <Output text={`takeback serve --listen 0.0.0.0:${port || 80} \\\n  --domain ${domain}`} />
      <p className="text-muted">It speaks plain HTTP, so do this only on a network that you trust, such as a VPN.</p>
    </>
  );
}

/** Black on white in either theme, which is what cameras expect. */
function QrCode({ text }: { text: string }) {
  const { size, data } = encode(text, { ecc: "M", border: 4 });
  const squares = data.flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : "")));
  return (
    <svg
      role="img"
      aria-label="QR code"
      viewBox={`0 0 ${size} ${size}`}
      className="mx-auto size-64 rounded-xl bg-white"
    >
      <path d={squares.join("")} shapeRendering="crispEdges" />
    </svg>
  );
}
