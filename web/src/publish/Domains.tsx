import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call, forApp } from "../api/client";
import { reachQuery } from "../api/queries";
import { routeQuery } from "../api/routeQuery";
import { isReachableByOthers } from "../sharing/ReachNote";
import { Button } from "../ui/Button";
import { ErrorCallout } from "../ui/Callout";
import { Field } from "../ui/Field";
import { Form } from "../ui/Form";

/** The published app's own domains. */
export function Domains({ appId }: { appId: string }) {
  const [name, setName] = useState("");
  const list = useQuery({
    ...routeQuery("/api/v1/apps/{id}/domains", { path: { id: appId } }),
    refetchOnMount: "always",
  });
  const remove = useMutation({
    mutationFn: (name: string) =>
      call(api.DELETE("/api/v1/apps/{id}/domains/{name}", { params: { path: { id: appId, name } } })),
    onSettled: () => list.refetch(),
    meta: { quiet: true },
  });
  async function add() {
    await call(api.POST("/api/v1/apps/{id}/domains", { ...forApp(appId), body: { name } }));
    setName("");
    await list.refetch();
  }

  return (
    <section aria-label="Own domains" className="space-y-2">
      <Form action="Add" look="outline" layout="row" onSubmit={add}>
        <Field label="Your own domain" placeholder="shop.example.org" required value={name} onValue={setName} />
      </Form>
      <DomainHint />
      <ErrorCallout>{(remove.error ?? list.error)?.message}</ErrorCallout>
      <ul className="space-y-1 empty:hidden">
        {list.data?.domains.map((domain) => (
          <li key={domain} className="flex items-center gap-3">
            <span className="flex-1 wrap-anywhere">{domain}</span>
            <Button small disabled={remove.isPending} onClick={() => remove.mutate(domain)}>
              Remove
            </Button>
          </li>
        ))}
      </ul>
    </section>
  );
}

function DomainHint() {
  const { data: reach } = useQuery(reachQuery);
  if (!reach) return null;
  const server = new URL(reach.builder_url).hostname;
  // In LAN mode the server has only an IP address, which a CNAME record can't hold.
  const hasName = isReachableByOthers(reach) && /\.[a-z][^.]*$/.test(server);
  return (
    <p className="text-xs text-muted wrap-anywhere">
      {hasName
        ? `Then, where you bought the domain, add a CNAME record that points it at ${server}.`
        : "It can work only once this server has a domain of its own, which is up to the server's owner."}
    </p>
  );
}
