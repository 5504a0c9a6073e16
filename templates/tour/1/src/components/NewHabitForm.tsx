import { Plus } from "lucide-react";
import { type SubmitEvent, useState } from "react";

export function NewHabitForm({ onAdd }: { onAdd: (name: string) => void }) {
  const [name, setName] = useState("");

  function submit(event: SubmitEvent) {
    event.preventDefault();
    if (!name.trim()) return;
    onAdd(name.trim());
    setName("");
  }

  return (
    <form
      onSubmit={submit}
      className="flex gap-2 rounded-full border bg-surface p-1.5 shadow-card outline-accent has-[input:focus]:outline-2"
    >
      <input
        aria-label="New habit"
        placeholder="Something to do every day"
        required
        maxLength={80}
        value={name}
        onChange={(event) => setName(event.target.value)}
        className="min-w-0 flex-1 pl-4 outline-none placeholder:text-muted"
      />
      <button
        type="submit"
        className="flex h-11 items-center gap-1.5 rounded-full bg-accent pr-5 pl-4 font-semibold text-on-accent transition hover:brightness-110 active:scale-95"
      >
        <Plus strokeWidth={2.5} className="size-4" />
        Add
      </button>
    </form>
  );
}
