import { useQuery } from "@tanstack/react-query";
import { reachQuery } from "../api/queries";
import { Invites } from "../people/Invites";
import { PolicySections } from "../people/PolicySections";
import { signInMethodsQuery } from "../people/session";
import { Users } from "../people/Users";
import { Copyable } from "../ui/Copyable";
import { Section } from "../ui/Section";

export function PeopleSection() {
  return (
    <>
      <Section title="Invitations" hint="A link lets one person join, within a week.">
        <Invites />
      </Section>
      <Section title="Users">
        <Users />
      </Section>
      <PolicySections />
      <SingleSignOn />
    </>
  );
}

function SingleSignOn() {
  const methods = useQuery(signInMethodsQuery).data;
  const reach = useQuery(reachQuery).data;
  if (!methods || !reach) return null;
  return (
    <Section title="Single sign-on">
      {methods.oidc ? (
        <p>
          People sign in with <span className="font-semibold">{methods.oidc}</span>, if <Flag name="allow" /> lets them
          in.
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
    </Section>
  );
}

function Flag({ name }: { name: string }) {
  return <code className="text-xs whitespace-nowrap text-ink">--oidc-{name}</code>;
}
