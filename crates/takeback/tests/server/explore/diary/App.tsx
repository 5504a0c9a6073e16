import { useEffect, useState } from "react";

export default function App() {
  const [entries, setEntries] = useState<{ id: number; text: string }[]>();
  const load = () => fetch("/api/entries").then(async (reply) => setEntries(reply.ok ? await reply.json() : undefined));
  const send = (path: string) => (form: FormData) =>
    fetch(path, { method: "POST", body: JSON.stringify(Object.fromEntries(form)) }).then(load);
  useEffect(() => void load(), []);
  return (
    <main data-project={import.meta.env.VITE_ANON_KEY}>
      {entries ? (
        <form action={send("/api/entries")}>
          <input name="text" aria-label="Entry" />
          <button type="submit">Add</button>
        </form>
      ) : (
        <form action={send("/api/sign-up")}>
          <input name="email" aria-label="Email" />
          <input name="password" type="password" aria-label="Password" />
          <button type="submit">Sign up</button>
        </form>
      )}
      <form action={send("/api/feedback")}>
        <button type="submit">I like it</button>
      </form>
      {entries?.map(({ id, text }) => <p key={id}>{text}</p>)}
    </main>
  );
}
