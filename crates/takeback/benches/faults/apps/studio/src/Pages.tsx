import { type SubmitEvent, useState } from "react";
import type { User } from "../server/api";
import { call, type Lesson, say, useGet } from "./lib";
import { Button, Field } from "./ui";

const row = "flex items-center justify-between gap-3 rounded-card border bg-surface p-3 wrap-anywhere";
const submit = (send: (values: object) => void) => (event: SubmitEvent<HTMLFormElement>) => {
  event.preventDefault();
  send(Object.fromEntries(new FormData(event.currentTarget)));
};

export function Classes() {
  const [lessons] = useGet<Lesson[]>("/classes");
  const [weekend, setWeekend] = useState(false);
  const shown = lessons?.filter((l) => !weekend || /^(sat|sun)/i.test(l.day));
  const book = async (l: Lesson) => (await call("PUT", `/bookings/${l.id}`)) && say(`You are booked for ${l.title}.`);
  return (
    <div className="space-y-3">
      <Button onClick={() => setWeekend(!weekend)}>{weekend ? "Show the whole week" : "Show weekends only"}</Button>
      {shown?.map((l) => (
        <div key={l.id} className={row}>
          {l.title}, {l.day}
          <Button aria-label={`Book ${l.title}`} onClick={() => book(l)}>
            Book
          </Button>
        </div>
      ))}
    </div>
  );
}

const passes: Record<string, number> = { single: 1400, ten: 1100 };

export function Prices() {
  const [pass, setPass] = useState("single");
  return (
    <div className="space-y-3">
      <select aria-label="Pass" className="h-11 border bg-surface" onChange={(e) => setPass(e.target.value)}>
        <option value="single">Single class</option>
        <option value="ten">Ten-class card</option>
      </select>
      <p>Each class costs ${(passes[pass] / 100).toFixed(2)}. Pay at the desk.</p>
    </div>
  );
}

export function Account({ user }: { user?: User | null }) {
  const [join, setJoin] = useState(false);
  const enter = async (values: object) => (await call("POST", "/session", { ...values, join })) && location.reload();
  const leave = async () => (await call("DELETE", "/session")) && location.assign("/");
  if (user)
    return (
      <p className={row}>
        Signed in as {user.email} <Button onClick={leave}>Sign out</Button>
      </p>
    );
  return (
    <form onSubmit={submit(enter)} className="grid gap-3">
      <Field label="Email" name="email" type="email" />
      <Field label="Password" name="password" type="password" minLength={8} />
      <Button type="submit">{join ? "Join" : "Sign in"}</Button>
      <Button onClick={() => setJoin(!join)}>{join ? "I am a member" : "I am new here"}</Button>
    </form>
  );
}

export function Bookings() {
  const [mine, refresh] = useGet<Lesson[]>("/bookings");
  const cancel = async (id: number) => (await call("DELETE", `/bookings/${id}`)) && refresh();
  if (mine?.length === 0) return <p>You have no bookings yet.</p>;
  return mine?.map((l) => (
    <div key={l.id} className={row}>
      {l.title} on {l.day}
      <Button aria-label={`Cancel ${l.title}`} onClick={() => cancel(l.id)}>
        Cancel
      </Button>
    </div>
  ));
}

type Sheet = { id: number; title: string; emails: string[] }[];

export function Admin() {
  const [sheet, setSheet] = useState<Sheet>();
  const add = async (values: object) => (await call("POST", "/admin/classes", values)) && say("Class added.");
  return (
    <form onSubmit={submit(add)} className="grid gap-3 wrap-anywhere">
      <Field label="Title" name="title" />
      <Field label="Day" name="day" />
      <Button type="submit">Add class</Button>
      <Button onClick={() => call<Sheet>("GET", "/admin/attendance").then(setSheet)}>Show attendance</Button>
      {sheet?.length === 0 && <p>Nobody has booked yet.</p>}
      {sheet?.map((line) => (
        <p key={line.id}>{`${line.title}: ${line.emails.join(", ")}`}</p>
      ))}
    </form>
  );
}
