import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Callout } from "../../ui/Callout";
import { Field } from "../../ui/Field";
import { Pending } from "../../ui/Pending";
import { Section } from "../../ui/Section";
import { builderUrl, isEveryAddress, isLoopback, readDomain, recordType } from "./instructions";
import { ReachTest } from "./ReachTest";
import { CertificateStep, DnsStep, ProxyStep, RestartStep } from "./Steps";
import { type Setup, setupQuery, type Way } from "./setup";

const ways: [Way, string, string][] = [
  ["lan", "Devices on this network", "The quickest, with no domain. Nothing is encrypted, so trust the network."],
  ["domain", "A network or VPN, by name", "Each app gets a name below a domain of yours. Nothing is encrypted."],
  ["proxy", "Everyone on the internet", "It takes a domain of your own, and a proxy that adds HTTPS."],
];

export function ReachSection() {
  const { data, error } = useQuery(setupQuery);
  return data ? <Guide setup={data} /> : <Pending error={error} />;
}

function Guide({ setup }: { setup: Setup }) {
  const hasName = setup.way === "domain" || setup.way === "proxy";
  const { listen_address: own } = setup;
  const [way, setWay] = useState<Way>(setup.way === "none" ? "lan" : setup.way);
  const [name, setName] = useState(hasName ? new URL(setup.url).hostname : "");
  const [typedAddress, setAddress] = useState(isLoopback(own) || isEveryAddress(own) ? "" : own);
  const domain = readDomain(name);
  const address = recordType(typedAddress.trim()) && typedAddress.trim();
  // A server that is already set up for this name may have another port or scheme than the steps would give it.
  const isCurrent = way === setup.way && domain === new URL(setup.url).hostname;
  const url = domain && (isCurrent ? setup.url : builderUrl(way, domain, setup));

  return (
    <>
      <Callout tone="info">
        <p>{describe(setup)}</p>
      </Callout>
      <fieldset className="space-y-2">
        <legend className="font-semibold">Who should be able to open them?</legend>
        {ways.map(([value, label, hint]) => (
          <label
            key={value}
            className="flex cursor-pointer gap-3 rounded-xl border px-3 py-2 has-checked:border-accent"
          >
            <input
              type="radio"
              name="way"
              className="mt-0.75 size-4 shrink-0 accent-accent"
              checked={way === value}
              onChange={() => setWay(value)}
            />
            <span className="font-medium">
              {label}
              <span className="block text-xs font-normal text-muted">{hint}</span>
            </span>
          </label>
        ))}
      </fieldset>
      {way === "lan" ? (
        <>
          <Section
            title="Open the ports"
            hint={`If this machine has a firewall, let in TCP ports ${setup.port} to ${Math.min(setup.port + 1000, 65535)}. Each app gets one of them.`}
          />
          <RestartStep way={way} domain="" setup={setup} />
          <ReachTest />
        </>
      ) : (
        <>
          <div className="grid gap-3 sm:grid-cols-2">
            <Field
              label="Domain"
              placeholder="apps.example.org"
              value={name}
              onValue={setName}
              hint={
                name.trim() && !domain
                  ? "Write a name such as apps.example.org, with no port or path."
                  : "Choose one with no other site below or beside it, because apps can set cookies there."
              }
            />
            <Field
              label="The server's IP address"
              placeholder={way === "proxy" ? "203.0.113.7" : "192.168.1.20"}
              value={typedAddress}
              onValue={setAddress}
              hint={
                way === "proxy"
                  ? "Its public one. Your hosting provider or your router shows it."
                  : "The one that it has on that network. Your router or your VPN shows it."
              }
            />
          </div>
          {domain ? (
            <>
              <DnsStep domain={domain} address={address} />
              {way === "proxy" && <CertificateStep domain={domain} />}
              {way === "proxy" && <ProxyStep domain={domain} address={address} setup={setup} />}
              <RestartStep way={way} domain={domain} setup={setup} />
              <ReachTest key={url} url={url} />
            </>
          ) : (
            <p className="text-muted">Type the domain to get the steps for it.</p>
          )}
        </>
      )}
    </>
  );
}

function describe({ way, url, listen_address }: Setup): string {
  if (way === "proxy") return `Published apps are set up for anyone who can reach ${url}.`;
  if (way === "none" || isLoopback(listen_address)) return "Only this machine can open published apps now.";
  return `Published apps are set up for devices on this network, through ${url}.`;
}
