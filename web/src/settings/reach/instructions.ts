// What the owner pastes into a DNS form, a proxy's configuration and a shell. Only checked names may go into it.
import type { Setup, Way } from "./setup";

const DEFAULT_PORT = 7777;
const DOMAIN = /^([a-z0-9][a-z0-9-]{0,62}\.)+[a-z][a-z0-9-]{0,62}$/;
const IPV4 = /^((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(\.(?!$)|$)){4}$/;

function parseUrl(text: string): URL | undefined {
  try {
    return new URL(text);
  } catch {
    return undefined;
  }
}

/** Reads a domain as people paste it, such as `https://Apps.example.org/` or `*.example.org.` */
export function readDomain(text: string): string | undefined {
  const url = parseUrl(`https://${text.trim().replace(/^(https?:\/\/)?(\*\.)?/i, "")}`);
  if (!url || url.href !== `https://${url.hostname}/`) return undefined;
  const name = url.hostname.replace(/\.$/, "");
  return DOMAIN.test(name) ? name : undefined;
}

/** The type of the DNS record for an IP address, or undefined if the text is none. */
export function recordType(address: string): "A" | "AAAA" | undefined {
  if (IPV4.test(address)) return "A";
  return /^[0-9a-f:]+$/i.test(address) && parseUrl(`http://[${address}]/`) ? "AAAA" : undefined;
}

export const isLoopback = (address: string) => address.startsWith("127.") || address === "::1";
export const isEveryAddress = (address: string) => address === "0.0.0.0" || address === "::";

export const builderUrl = (way: Way, domain: string, { port }: Setup) =>
  new URL(way === "proxy" ? `https://${domain}` : `http://${domain}:${port}`).origin;

/** Where a proxy on the same machine finds the server. */
const upstream = ({ port }: Setup) => `127.0.0.1:${port}`;

/** The options to start the server with, as a command and as environment variables. */
export function startOptions(way: Way, domain: string, setup: Setup) {
  const port = setup.port === DEFAULT_PORT ? {} : { listen: String(setup.port) };
  const options = Object.entries(
    {
      lan: { lan: "true", ...port },
      domain: { listen: `0.0.0.0:${setup.port}`, domain },
      proxy: { "public-url": `https://${domain}`, ...port },
    }[way],
  );
  const flags = options.map(([name, value]) => (name === "lan" ? "--lan" : `--${name} ${value}`));
  return {
    command: `takeback serve ${flags.join(" ")}`,
    variables: options.map(([name, value]) => `TAKEBACK_${name.toUpperCase().replace("-", "_")}=${value}`).join("\n"),
  };
}

export const certificateCommand = (domain: string) =>
  `sudo certbot certonly --manual --preferred-challenges dns -d ${domain} -d '*.${domain}'`;

export const tunnelCommand = (address: string, setup: Setup) => `ssh -N -R ${setup.port}:${upstream(setup)} ${address}`;

const certificateFolder = (domain: string) => `/etc/letsencrypt/live/${domain}`;

export const proxies = {
  Caddy: {
    where: "Save this as `Caddyfile`. It also gets certificates for apps' own domains.",
    start: "sudo caddy run --config Caddyfile",
    configuration: (domain: string, setup: Setup) => `{
  on_demand_tls {
    ask http://${upstream(setup)}/tls-allowed
  }
}

${domain}, *.${domain} {
  tls ${certificateFolder(domain)}/fullchain.pem ${certificateFolder(domain)}/privkey.pem
  reverse_proxy ${upstream(setup)}
}

https:// {
  tls {
    on_demand
  }
  reverse_proxy ${upstream(setup)}
}`,
  },
  nginx: {
    where: "Save this as `/etc/nginx/conf.d/takeback.conf`. An app's own domain needs a block like it.",
    start: "sudo nginx -t && sudo systemctl reload nginx",
    configuration: (domain: string, setup: Setup) => `server {
  listen 443 ssl;
  listen [::]:443 ssl;
  server_name ${domain} *.${domain};
  ssl_certificate ${certificateFolder(domain)}/fullchain.pem;
  ssl_certificate_key ${certificateFolder(domain)}/privkey.pem;
  client_max_body_size 0;

  location / {
    proxy_pass http://${upstream(setup)};
    proxy_http_version 1.1;
    proxy_set_header Host $http_host;
    proxy_set_header Upgrade $http_upgrade;
    proxy_set_header Connection $http_connection;
    proxy_set_header X-Forwarded-Proto https;
    proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
    proxy_buffering off;
    proxy_request_buffering off;
    proxy_read_timeout 1h;
  }
}`,
  },
};
