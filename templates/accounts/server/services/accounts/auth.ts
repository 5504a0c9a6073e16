// Better Auth, on the app's own database and email.
import { betterAuth } from "better-auth";
import { drizzleAdapter } from "better-auth/adapters/drizzle";
import { admin, magicLink } from "better-auth/plugins";
import { db } from "../../../src/db";
import { accounts, sessions, users, verifications } from "../../../src/db/accounts";
import { sendMail } from "../../mail";
import { isScratch } from "../access";
import { tickets } from "./tickets";

const secret = process.env.TAKEBACK_AUTH_SECRET ?? process.env.BETTER_AUTH_SECRET;

/** A provider is offered once the app has its two secrets, such as GOOGLE_CLIENT_ID and GOOGLE_CLIENT_SECRET. */
export const providers = Object.fromEntries(
  ["google", "github"].flatMap((name) => {
    const [clientId, clientSecret] = ["ID", "SECRET"].map(
      (part) => process.env[`${name.toUpperCase()}_CLIENT_${part}`],
    );
    return clientId && clientSecret ? [[name, { clientId, clientSecret }]] : [];
  }),
);

/** A stranger chooses the recipient, so nothing that they typed, not even a name, goes into the words. */
async function sendLink(to: string, subject: string, url: string) {
  await sendMail({ to, subject, text: `${subject}:\n\n${url}\n\nIf you did not ask for this, ignore it.` });
}

function createAuth(baseURL: string) {
  return betterAuth({
    baseURL,
    secret,
    database: drizzleAdapter(db, {
      provider: "pg",
      schema: { user: users, session: sessions, account: accounts, verification: verifications },
    }),
    emailAndPassword: {
      enabled: true,
      revokeSessionsOnPasswordReset: true,
      sendResetPassword: ({ user, url }) => sendLink(user.email, "Choose a new password", url),
    },
    emailVerification: {
      sendOnSignUp: true,
      sendVerificationEmail: ({ user, url }) => sendLink(user.email, "Confirm your email address", url),
    },
    socialProviders: providers,
    plugins: [
      admin({ defaultRole: "member" }),
      magicLink({ expiresIn: 15 * 60, sendMagicLink: ({ email, url }) => sendLink(email, "Sign in", url) }),
      tickets,
    ],
    rateLimit: {
      enabled: !isScratch,
      // A class or an office shares one address, so the default of three tries is too few.
      customRules: {
        "/sign-in/email": { window: 60, max: 10 },
        "/sign-up/email": { window: 60, max: 20 },
        "/get-session": false,
      },
    },
    // routes.ts has refused other sites' requests by now. The app may have more names than `baseURL`.
    trustedOrigins: (request) => [request?.headers.get("origin")],
    advanced: { ipAddress: { ipAddressHeaders: ["x-real-ip"] } },
  });
}

const byOrigin = new Map<string, ReturnType<typeof createAuth>>();

/** Links and cookies depend on the address, and an app can have several. */
export function authAt(origin: string) {
  const auth = byOrigin.get(origin) ?? createAuth(origin);
  byOrigin.set(origin, auth);
  return auth;
}
