import { useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { reachQuery } from "../api/queries";
import type { Reach } from "../api/types";
import { useIsOwner } from "../people/me";
import { Callout } from "../ui/Callout";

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
  if (!useIsOwner()) return <p>Ask this server's owner to let other devices in.</p>;
  return (
    <p>
      <Link href="/settings/reach" className="font-medium underline">
        Let other devices in
      </Link>
      , from your network or from the whole internet.
    </p>
  );
}
