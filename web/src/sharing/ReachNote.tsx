import { useQuery } from "@tanstack/react-query";
import { reachQuery } from "../api/queries";
import type { Reach } from "../api/types";
import { Callout } from "../ui/Callout";
import { Output } from "../ui/Output";

export function isReachableByOthers(reach: Reach): boolean {
  return reach.has_domain && reach.on_network;
}

/** Says so if the server's addresses are of no use to anyone else. */
export function ReachNote() {
  const { data: reach } = useQuery(reachQuery);
  if (!reach || isReachableByOthers(reach)) return null;
  return (
    <Callout tone="warn">
      <p className="font-medium">These addresses work only on the machine that runs Takeback.</p>
      <NetworkAccessHelp />
    </Callout>
  );
}

export function NetworkAccessHelp() {
  return (
    <>
      <p>For phones and others on the same network, start it like this:</p>
      <Output text="./run --lan" />
      <p>For the whole internet it needs a domain, and a proxy or a tunnel. docs/operate/reach.md has the steps.</p>
    </>
  );
}
