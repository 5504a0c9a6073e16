import { useState } from "react";
import { Copyable } from "../../ui/Copyable";
import { Disclosure } from "../../ui/Disclosure";
import { SelectField } from "../../ui/Field";
import { Message } from "../../ui/Message";
import { Section } from "../../ui/Section";
import { certificateCommand, proxies, recordType, startOptions, tunnelCommand } from "./instructions";
import type { Setup, Way } from "./setup";

interface Props {
  domain: string;
  /** Undefined until the owner has typed an IP address. */
  address?: string;
  setup: Setup;
}

const ASIDE = "cursor-pointer text-xs font-medium";

export function DnsStep({ domain, address }: Omit<Props, "setup">) {
  return (
    <Section title="Add two DNS records" hint="Do it where the domain is managed. The second one covers every app.">
      <table className="w-full text-left text-xs">
        <thead className="text-muted">
          <tr className="*:pb-1 *:font-medium">
            <th>Name</th>
            <th>Type</th>
            <th>Value</th>
          </tr>
        </thead>
        <tbody>
          {[domain, `*.${domain}`].map((name) => (
            <tr key={name} className="border-t font-mono *:py-1.5 *:pr-2">
              <td className="select-all wrap-anywhere">{name}</td>
              <td>{(address && recordType(address)) ?? "A"}</td>
              <td className="select-all wrap-anywhere">{address ?? "the IP address"}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}

export function CertificateStep({ domain }: Pick<Props, "domain">) {
  return (
    <Section
      title="Get a certificate"
      hint="Certbot asks you to add DNS records as proof. Run it again before the certificate expires, or use its plugin for your DNS provider, which renews by itself."
    >
      <Copyable text={certificateCommand(domain)} what="certificate command" />
    </Section>
  );
}

export function ProxyStep({ domain, address, setup }: Props) {
  const [name, setName] = useState<keyof typeof proxies>("Caddy");
  const proxy = proxies[name];
  return (
    <Section title="Start a proxy" hint="It takes visitors on port 443, so open that in the firewall and the router.">
      <SelectField
        label="Proxy"
        value={name}
        onValue={(value) => setName(value as keyof typeof proxies)}
        hint={<Message text={proxy.where} />}
      >
        {Object.keys(proxies).map((name) => (
          <option key={name}>{name}</option>
        ))}
      </SelectField>
      <Copyable text={proxy.configuration(domain, setup)} what="configuration" />
      <Copyable text={proxy.start} what="proxy's command" />
      <Disclosure summary="This machine has no public address" className={ASIDE}>
        <p className="py-2 text-xs text-muted">
          Use a machine that has one for the records, the certificate and the proxy. Then keep this tunnel to it running
          here:
        </p>
        <Copyable text={tunnelCommand(address ?? domain, setup)} what="tunnel's command" />
      </Disclosure>
    </Section>
  );
}

export function RestartStep({ way, domain, setup }: Omit<Props, "address"> & { way: Way }) {
  const { command, variables } = startOptions(way, domain, setup);
  return (
    <Section
      title="Start Takeback again"
      hint="Stop it and run this. Keep your other options, but not those of another way above. Then open the sign-in link that it prints. Every app gets a new address."
    >
      <Copyable text={command} what="command" />
      <Disclosure summary="It runs from a checkout, as a service or in a container" className={ASIDE}>
        <p className="py-2 text-xs text-muted">
          <Message text="`./run` takes the same options. For a service, put these in `/etc/takeback.env`, and for a container, in its environment:" />
        </p>
        <Copyable text={variables} what="variables" />
      </Disclosure>
    </Section>
  );
}
