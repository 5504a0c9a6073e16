import { Pin, PinOff } from "lucide-react";
import { type SubmitEvent, useRef, useState } from "react";
import type { Note } from "./db/schema";
import { go, Link } from "./router";
import { Button, Field } from "./ui";

export type Send = (method: string, route: string, body?: object) => Promise<void>;

export function List({ notes, send }: { notes: Note[]; send: Send }) {
  const [title, setTitle] = useState("");
  function add(event: SubmitEvent) {
    event.preventDefault();
    send("POST", "/notes", { title });
    setTitle("");
  }
  return (
    <form onSubmit={add} className="grid gap-3">
      <Field label="New note" value={title} onChange={(e) => setTitle(e.target.value)} />
      <Button type="submit">Add note</Button>
      {notes.length === 0 && <p>No notes yet. Add one above.</p>}
      {notes.map((n) => (
        <div key={n.id} className="flex items-center justify-between gap-3">
          <Link to={`/notes/${n.id}`}>{n.title}</Link>
          <Button
            aria-label={`Pin ${n.title}`}
            aria-pressed={n.pinned}
            onClick={() => send("POST", `/notes/${n.id}/pin`)}
          >
            {n.pinned ? <PinOff /> : <Pin />}
          </Button>
        </div>
      ))}
    </form>
  );
}

export function Detail({ note, send }: { note: Note; send: Send }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [draft, setDraft] = useState("");
  const today = () => new Date().toLocaleDateString("en", { dateStyle: "long" });
  const save = () => send("PUT", `/notes/${note.id}`, { body: draft });
  const remove = () => send("DELETE", `/notes/${note.id}`).then(() => go("/"));
  function edit() {
    setDraft(note.body);
    dialog.current?.showModal();
  }
  return (
    <article className="space-y-3">
      <h2 className="text-xl font-semibold">{note.title}</h2>
      <p className="whitespace-pre-wrap">{note.body || "Nothing written yet."}</p>
      <p className="text-sm text-muted">{note.body.length} characters</p>
      <Button onClick={edit}>Edit</Button> <Button onClick={remove}>Delete</Button>
      <dialog ref={dialog} aria-label="Edit note" className="m-auto w-80 rounded-card bg-surface p-4 text-ink">
        <form method="dialog" onSubmit={save} className="grid gap-3">
          <textarea aria-label="Text" className="border p-2" value={draft} onChange={(e) => setDraft(e.target.value)} />
          <Button onClick={() => setDraft(`${draft}\n${today()}`)}>Insert the date</Button>
          <Button type="submit">Save</Button>
          <Button onClick={() => dialog.current?.close()}>Cancel</Button>
        </form>
      </dialog>
    </article>
  );
}
