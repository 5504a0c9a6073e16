// Email and the contact list, through Takeback. For server code only.

export interface Letter {
  subject: string;
  text?: string;
  html?: string;
  replyTo?: string;
  /** A second letter with the same key is not sent. */
  key?: string;
}

export interface Receipt {
  /** Only `sent` has reached a carrier. `kept` and `held` are in the outbox alone. */
  status: "sent" | "kept" | "held" | "unconfirmed";
  to: string[];
  delivered: number;
  /** Why some of the copies were not taken. */
  error: string | null;
}

export interface Contact {
  email: string;
  name: string | null;
  subscribed: boolean;
  created_at: string;
}

async function call<T>(method: string, path: string, body?: object): Promise<T> {
  const base = process.env.TAKEBACK_MAIL_URL;
  if (!base) throw new Error("The contact list works only where Takeback runs the app.");
  const response = await fetch(base + path, { method, body: body && JSON.stringify(body) });
  const answer = (await response.json()) as T & { error: { message: string } };
  if (!response.ok) throw new Error(answer.error.message);
  return answer;
}

/** Outside Takeback, mail goes through Resend. */
async function sendWithResend({ to, replyTo, key, ...words }: Letter & { to: string | string[] }): Promise<Receipt> {
  const { RESEND_API_KEY, RESEND_BASE_URL = "https://api.resend.com", MAIL_FROM: from } = process.env;
  if (!RESEND_API_KEY || !from) throw new Error("To send email outside Takeback, set RESEND_API_KEY and MAIL_FROM.");
  const recipients = [to].flat();
  const response = await fetch(`${RESEND_BASE_URL}/emails/batch`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${RESEND_API_KEY}`,
      "content-type": "application/json",
      ...(key && { "idempotency-key": key }),
    },
    body: JSON.stringify(recipients.map((to) => ({ ...words, from, to, reply_to: replyTo }))),
  });
  if (!response.ok) throw new Error(`Resend refused the email: ${await response.text()}`);
  return { status: "sent", to: recipients, delivered: recipients.length, error: null };
}

/** Each recipient gets a copy that names no other. */
export const sendMail = (letter: Letter & { to: string | string[] }) =>
  process.env.TAKEBACK_MAIL_URL ? call<Receipt>("POST", "/send", letter) : sendWithResend(letter);

/** Writes to every subscribed contact. */
export const broadcast = (letter: Letter) => call<Receipt>("POST", "/broadcast", letter);

export const listContacts = () => call<Contact[]>("GET", "/contacts");

/** Adds a contact, or changes the one with this address. */
export const saveContact = (contact: { email: string; name?: string; subscribed?: boolean }) =>
  call<Contact>("POST", "/contacts", contact);

export const removeContact = (email: string) => call<null>("DELETE", `/contacts/${encodeURIComponent(email)}`);
