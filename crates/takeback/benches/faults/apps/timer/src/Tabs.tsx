import { useEffect, useState } from "react";
import { clock, type Session, type State } from "./store";
import { Button, Field } from "./ui";

type Props = { state: State; update: (change: Partial<State>) => void; toast: (text: string) => void };

export function Timer({ state, update, toast }: Props) {
  const [now, setNow] = useState(Date.now);
  const [task, setTask] = useState("");
  useEffect(() => {
    const tick = setInterval(() => setNow(Date.now()), 500);
    return () => clearInterval(tick);
  }, []);
  const running = state.startedAt !== null;
  const spent = state.banked + Math.max(0, Math.floor((now - (state.startedAt ?? now)) / 1000));
  const left = Math.max(0, state.minutes * 60 - spent);
  const toggle = () => update(running ? { startedAt: null, banked: spent } : { startedAt: Date.now() });
  function reset() {
    update({ startedAt: null, banked: 0 });
    toast("Timer reset");
  }
  function finish() {
    update({ startedAt: null, banked: 0, log: [...state.log, { task: task.trim() || "Untitled", seconds: spent }] });
    toast("Session logged");
  }
  return (
    <div className="grid gap-3">
      <p role="timer" className="text-center text-6xl font-semibold tabular-nums">
        {clock(left)}
      </p>
      <p className="text-center text-muted">{left === 0 ? "Time is up" : running ? "Focusing" : "Stopped"}</p>
      <Field label="Task" required={false} value={task} onChange={(e) => setTask(e.target.value)} />
      <Button onClick={toggle}>{running ? "Pause" : "Start"}</Button>
      <Button onClick={finish}>Finish session</Button>
      <Button onClick={reset}>Reset</Button>
      <p className="text-sm text-muted">It is now {new Date(now).toLocaleTimeString("en")}.</p>
    </div>
  );
}

export function Log({ log, toast }: { log: Session[]; toast: Props["toast"] }) {
  const text = log.map((s) => `${s.task}: ${clock(s.seconds)}`).join("\n") || "No sessions yet.";
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      toast("Copied");
    } catch {
      toast("Select the text to copy it yourself");
    }
  }
  return (
    <div className="grid gap-3">
      <p className="whitespace-pre-line wrap-anywhere">{text}</p>
      <Button onClick={copy}>Copy to clipboard</Button>
    </div>
  );
}

export function Stats({ log }: { log: Session[] }) {
  const total = log.reduce((sum, s) => sum + s.seconds, 0);
  const average = log.length ? total / log.length : 0;
  return (
    <ul className="space-y-2">
      <li>Sessions: {log.length}</li>
      <li>Total: {clock(total)}</li>
      <li>Average: {clock(average)}</li>
    </ul>
  );
}
