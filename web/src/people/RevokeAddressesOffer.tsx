import { useMutation, useQuery } from "@tanstack/react-query";
import { ShieldOff } from "lucide-react";
import { api, call, forApp } from "../api/client";
import { refreshApp } from "../api/refresh";
import type { Member } from "../api/types";
import { count } from "../lib/format";
import { revokeShareLink, sharesQuery } from "../sharing/shares";
import { Button } from "../ui/Button";
import { Callout } from "../ui/Callout";
import { Pending } from "../ui/Pending";

/** Somebody who can no longer edit still has the preview's address, and the share links that they made. */
export function RevokeAddressesOffer({ appId, editor }: { appId: string; editor: Member }) {
  const shares = useQuery(sharesQuery(appId));
  const end = useMutation({
    async mutationFn(keys: string[]) {
      await call(api.POST("/api/v1/apps/{id}/rotate-preview", forApp(appId)));
      for (const key of keys) await revokeShareLink(appId, key);
    },
    onSettled: () => Promise.all([refreshApp(appId), shares.refetch()]),
  });
  if (!shares.data || (end.isIdle && !shares.isFetchedAfterMount)) return <Pending error={shares.error} />;

  const theirs = shares.data.filter((link) => link.made_by === editor.id).map((link) => link.key);
  const otherLinks = shares.data.length > theirs.length && " They may also have seen the other links below.";
  if (end.isSuccess) {
    return (
      <Callout tone="info">
        The app has a new address. The old one no longer works.
        {end.variables.length > 0 && ` Revoked ${count(end.variables.length, "link")}.`}
        {otherLinks}
      </Callout>
    );
  }
  return (
    <Callout tone="warn" role="alert">
      <p>
        {editor.label} can no longer edit, but can still use the app and change its data at the preview's address
        {theirs.length > 0 && ` and through ${count(theirs.length, "link")} that they made`}.{otherLinks}
      </p>
      <Button small icon={ShieldOff} busy={end.isPending} onClick={() => end.mutate(theirs)}>
        {theirs.length > 0 ? "End the address and their links" : "Give it a new address"}
      </Button>
    </Callout>
  );
}
