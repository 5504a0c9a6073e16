import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import Provider from "oidc-provider";
import type { Settings } from "./server";

const CLIENT = { client_id: "takeback", client_secret: "dummy-client-secret" };
const LIFE_S = 600;

/** A real OpenID Connect provider on loopback. It has no login page: the user named in `next` signs in and consents. */
export class IdentityProvider {
  next = "";
  private readonly http = createServer();

  /** Gives the settings that connect the server at `origin` to it. */
  async start(origin: string): Promise<Settings> {
    await once(this.http.listen(0, "127.0.0.1"), "listening");
    const issuer = `http://127.0.0.1:${(this.http.address() as AddressInfo).port}`;
    const provider = new Provider(issuer, {
      clients: [{ ...CLIENT, redirect_uris: [`${origin}/auth/oidc/callback`] }],
      claims: { email: ["email", "email_verified"], profile: ["name"] },
      cookies: { keys: ["dummy-cookie-key"] },
      ttl: { AccessToken: LIFE_S, Grant: LIFE_S, IdToken: LIFE_S, Interaction: LIFE_S, Session: LIFE_S },
      features: { devInteractions: { enabled: false } },
      findAccount: (_, email) => ({
        accountId: email,
        claims: () => ({ sub: email, email, email_verified: true, name: email.split("@")[0] }),
      }),
    });
    const answer = provider.callback();
    this.http.on("request", (request, response) =>
      request.url?.startsWith("/interaction/") ? this.signIn(provider, request, response) : answer(request, response),
    );
    return {
      TAKEBACK_OIDC_ISSUER: issuer,
      TAKEBACK_OIDC_CLIENT_ID: CLIENT.client_id,
      TAKEBACK_OIDC_CLIENT_SECRET: CLIENT.client_secret,
    };
  }

  stop() {
    this.http.close().closeAllConnections();
  }

  private async signIn(provider: Provider, request: IncomingMessage, response: ServerResponse) {
    const grant = new provider.Grant({ accountId: this.next, clientId: CLIENT.client_id });
    grant.addOIDCScope("openid email profile");
    const result = { login: { accountId: this.next }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, result);
  }
}
