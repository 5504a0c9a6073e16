import { useEffect, useState } from "react";

interface Studio {
  me?: string;
  classes: { title: string; booked_by: string | null }[];
}

export default function App() {
  const [studio, setStudio] = useState<Studio>();
  const [note, setNote] = useState("");
  const load = async () => setStudio(await (await fetch("/api/classes")).json());
  const post = (path: string, body = "") => fetch(path, { method: "POST", body }).then(load);
  // biome-ignore lint/correctness/useExhaustiveDependencies: it loads once
  useEffect(() => void load(), []);
  return (
    <main>
      <h1>{studio?.me ? `Hello ${studio.me}` : "Studio"}</h1>
      <form action={(form) => post("/api/join", String(form.get("name")))}>
        <input name="name" placeholder="Your name" />
        <button type="submit">Join now</button>
      </form>
      {studio?.classes.map(({ title, booked_by }) => (
        <div key={title}>
          <b>{title}</b> {booked_by && `is booked by ${booked_by}`}
          <button type="button" disabled={Boolean(booked_by)} onClick={() => post(`/api/book/${title}`)}>
            Book
          </button>
        </div>
      ))}
      <select aria-label="Level" onChange={({ target }) => setTimeout(setNote, 900, `Level is ${target.value}`)}>
        <option>Easy</option>
        <option>Hard</option>
      </select>
      <label>
        Photo
        <input hidden type="file" onChange={({ target }) => setNote(`Got ${target.files?.[0]?.name}`)} />
      </label>
      <p>{note}</p>
      <p>{`at ${location.hash}`}</p>
    </main>
  );
}
