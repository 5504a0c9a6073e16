import { type SubmitEvent, useRef, useState } from "react";
import { defaults } from "./store";
import { Button, Field } from "./ui";

export function Settings({ minutes, onSave }: { minutes: number; onSave: (minutes: number) => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [draft, setDraft] = useState("");
  function open() {
    setDraft(String(minutes));
    dialog.current?.showModal();
  }
  function save(event: SubmitEvent) {
    event.preventDefault();
    onSave(Number(draft));
    dialog.current?.close();
  }
  return (
    <>
      <Button onClick={open}>Settings</Button>
      <dialog ref={dialog} aria-label="Settings" className="m-auto w-80 rounded-card bg-surface p-4 text-ink">
        <form onSubmit={save} className="grid gap-3">
          <Field
            label="Minutes"
            type="number"
            min={1}
            max={90}
            value={draft}
            onChange={(e) => setDraft(e.target.value)}
          />
          <Button onClick={() => setDraft(String(defaults.minutes))}>Use the default</Button>
          <Button type="submit">Save</Button>
          <Button onClick={() => dialog.current?.close()}>Close</Button>
        </form>
      </dialog>
    </>
  );
}
