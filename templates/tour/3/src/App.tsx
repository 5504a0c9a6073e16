import { Pause, Play } from "lucide-react";
import { Choice } from "./components/Choice";
import { Landscape } from "./components/Landscape";
import { Orb } from "./components/Orb";
import { ringBell } from "./lib/bell";
import { breathAt, describe, LENGTHS, RHYTHMS, type Rhythm } from "./lib/breathing";
import { type Practice, usePractice } from "./lib/practice";
import { useTimer } from "./lib/useTimer";

const ACTIONS = { ready: "Begin", running: "Pause", paused: "Resume", finished: "Again" };

export default function App() {
  const [{ minutes, rhythm, sessions }, update] = usePractice();
  const seconds = minutes * 60;
  const { status, elapsed, start, pause, reset } = useTimer(seconds, () => {
    update({ sessions: [...sessions, { endedAt: Date.now(), minutes }] });
    ringBell();
  });
  const running = status === "running";
  const inSession = running || status === "paused";
  const breath = breathAt(rhythm, elapsed);
  const cue = { ready: "Settle in", running: breath.cue, paused: "Paused", finished: "Well done" }[status];
  const ActionIcon = running ? Pause : Play;

  function choose(change: Partial<Practice>) {
    update(change);
    reset();
  }

  return (
    <main className="flex min-h-dvh flex-col items-center justify-evenly gap-6 px-5 py-6">
      <Landscape />
      <header className="text-center">
        <h1 className="text-4xl font-light tracking-tight sm:text-5xl">Breathe</h1>
        <p className="mt-2 text-sm text-muted">{summary(sessions)}</p>
      </header>

      <Orb fullness={inSession ? breath.fullness : 0.75} progress={elapsed / seconds} live={running && elapsed > 1}>
        <p role="timer" className="text-4xl font-light tracking-tight tabular-nums sm:text-5xl">
          {clock(seconds - elapsed)}
        </p>
        <p aria-live="polite" className="mt-1 font-medium">
          {cue}
        </p>
      </Orb>

      <div className="flex w-full max-w-sm flex-col gap-4 sm:max-w-xl">
        <p className="text-center text-sm text-muted">{describe(rhythm)}</p>
        <div
          inert={inSession}
          className="grid gap-2 transition-opacity duration-700 inert:opacity-0 sm:grid-cols-[3fr_4fr]"
        >
          <Choice
            name="Rhythm"
            options={Object.keys(RHYTHMS) as Rhythm[]}
            value={rhythm}
            onChange={(rhythm) => choose({ rhythm })}
          />
          <Choice
            name="Length"
            options={LENGTHS}
            unit="min"
            value={minutes}
            onChange={(minutes) => choose({ minutes })}
          />
        </div>
        <div className="flex justify-center gap-2">
          <button
            type="button"
            onClick={running ? pause : start}
            className="flex h-14 w-44 items-center justify-center gap-2.5 rounded-full bg-accent font-semibold text-on-accent shadow-lg transition hover:brightness-110 active:scale-95"
          >
            <ActionIcon className="size-4 fill-current" />
            {ACTIONS[status]}
          </button>
          {inSession && (
            <button
              type="button"
              onClick={reset}
              className="h-14 rounded-full border bg-surface px-7 font-medium transition hover:bg-raised active:scale-95"
            >
              End
            </button>
          )}
        </div>
      </div>
    </main>
  );
}

function clock(seconds: number): string {
  const whole = Math.ceil(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

function summary(sessions: Practice["sessions"]): string {
  if (sessions.length === 0) return "A few quiet minutes, just for you";
  const minutes = sessions.reduce((total, session) => total + session.minutes, 0);
  const count = (amount: number, noun: string) => `${amount} ${noun}${amount === 1 ? "" : "s"}`;
  return `${count(sessions.length, "session")} · ${count(minutes, "quiet minute")} so far`;
}
