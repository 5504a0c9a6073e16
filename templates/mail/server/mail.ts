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
  if (!base) throw new Error("Email works only where Takeback runs the app.");
  const response = await fetch(base + path, { method, body: body && JSON.stringify(body) });
  const answer = (await response.json()) as T & { error: { message: string } };
  if (!response.ok) throw new Error(answer.error.message);
  return answer;
}

/** Each recipient gets a copy that names no other. */
export const sendMail = (letter: Letter & { to: string | string[] }) => call<Receipt>("POST", "/send", letter);

/** Writes to every subscribed contact. */
export const broadcast = (letter: Letter) => call<Receipt>("POST", "/broadcast", letter);

export const listContacts = () => call<Contact[]>("GET", "/contacts");

/** Adds a contact, or changes the one with this address. */
export const saveContact = (contact: { email: string; name?: string; subscribed?: boolean }) =>
  call<Contact>("POST", "/contacts", contact);

export const removeContact = (email: string) => call<null>("DELETE", `/contacts/${encodeURIComponent(email)}`);
