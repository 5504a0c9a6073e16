import { type SubmitEvent, useCallback, useEffect, useState } from "react";
import type { Note } from "./db/schema";
import { Detail, List, type Send } from "./Notes";
import { Link, usePath } from "./router";
import { Button, Field } from "./ui";

export default function App() {
  const path = usePath();
  const [token, setToken] = useState(() => localStorage.getItem("token"));
  const [notes, setNotes] = useState<Note[]>();
  const [error, setError] = useState("");
  const [fresh, setFresh] = useState(false);
  const call = useCallback(
    async (method: string, route: string, body?: object) => {
      const headers = { Authorization: `Bearer ${token}` };
      const response = await fetch(`/api${route}`, { method, headers, body: JSON.stringify(body) }).catch(() => null);
      const answer = await response?.json().catch(() => null);
      setError(response?.ok ? "" : (answer?.error ?? "That did not work. Try again."));
      return response?.ok ? answer : undefined;
    },
    [token],
  );
  useEffect(() => {
    if (token) call("GET", "/notes").then(setNotes);
  }, [token, call]);
  const send: Send = async (...request) => {
    if (await call(...request)) setNotes(await call("GET", "/notes"));
  };

  async function enter(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const answer = await call("POST", "/token", { ...Object.fromEntries(new FormData(event.currentTarget)), fresh });
    if (!answer) return;
    localStorage.setItem("token", answer.token);
    setToken(answer.token);
  }

  function leave() {
    localStorage.removeItem("token");
    location.assign("/");
  }

  function page() {
    if (path === "/help") return <p>Open a note to edit it. Pinned notes stay at the top of your list.</p>;
    if (!/^\/(notes\/\d+)?$/.test(path)) return <p>Page not found.</p>;
    if (!token)
      return (
        <form onSubmit={enter} className="grid gap-3">
          <Field label="Email" name="email" type="email" />
          <Field label="Password" name="password" type="password" minLength={8} />
          <Button type="submit">{fresh ? "Create account" : "Sign in"}</Button>
          <Button onClick={() => setFresh(!fresh)}>{fresh ? "I have been here before" : "I am new here"}</Button>
        </form>
      );
    if (!notes) return <p>Loading…</p>;
    if (path === "/") return <List notes={notes} send={send} />;
    const note = notes.find((n) => path === `/notes/${n.id}`);
    return note ? <Detail note={note} send={send} /> : <p>This note is deleted, or is not yours.</p>;
  }

  return (
    <main className="mx-auto max-w-xl space-y-4 p-4 wrap-anywhere">
      <nav className="flex flex-wrap items-center gap-4">
        <h1 className="mr-auto text-2xl font-semibold">Margin</h1>
        <Link to="/">Notes</Link>
        <Link to="/help">Help</Link>
        {token && <Button onClick={leave}>Sign out</Button>}
      </nav>
      {error && (
        <p role="alert" className="text-danger">
          {error}
        </p>
      )}
      {page()}
    </main>
  );
}
