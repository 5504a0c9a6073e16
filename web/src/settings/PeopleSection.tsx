import { useQuery } from "@tanstack/react-query";
import { reachQuery } from "../api/queries";
import { Invites } from "../people/Invites";
import { PolicyParts } from "../people/PolicySections";
import { waysQuery } from "../people/session";
import { Users } from "../people/Users";
import { Copyable } from "../ui/Copyable";
import { Part } from "../ui/Section";

export function PeopleSection() {
  return (
    <>
      <Part title="Invitations" hint="A link lets one person join, within a week.">
        <Invites />
      </Part>
      <Part title="Users">
        <Users />
      </Part>
      <PolicyParts />
      <SingleSignOn />
    </>
  );
}

function SingleSignOn() {
  const ways = useQuery(waysQuery).data;
  const reach = useQuery(reachQuery).data;
  if (!ways || !reach) return null;
  return (
    <Part title="Single sign-on">
      {ways.oidc ? (
        <p>
          People sign in with <span className="font-semibold">{ways.oidc}</span>, if <Flag name="allow" /> lets them in.
        </p>
      ) : (
        <>
          <p className="text-muted">
            To connect an OpenID Connect provider, start the server with <Flag name="issuer" />,{" "}
            <Flag name="client-id" />, <Flag name="client-secret" /> and <Flag name="allow" />. Give the provider this
            redirect address:
          </p>
          <Copyable text={`${reach.builder_url}/auth/oidc/callback`} what="address" />
        </>
      )}
    </Part>
  );
}

function Flag({ name }: { name: string }) {
  return <code className="text-xs whitespace-nowrap text-ink">--oidc-{name}</code>;
}
