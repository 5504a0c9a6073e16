import { useEffect, useState } from "react";
import { Settings } from "./Settings";
import { useStore } from "./store";
import { Log, Stats, Timer } from "./Tabs";

const tabs = ["Timer", "Log", "Stats"];

export default function App() {
  const [state, update] = useStore();
  const [tab, setTab] = useState("Timer");
  const [message, setMessage] = useState<{ text: string }>();
  const toast = (text: string) => setMessage({ text });
  useEffect(() => {
    if (!message) return;
    const hide = setTimeout(() => setMessage(undefined), 2500);
    return () => clearTimeout(hide);
  }, [message]);
  function save(minutes: number) {
    update({ minutes });
    toast("Settings saved");
  }
  return (
    <main className="mx-auto max-w-md space-y-6 p-4">
      <header className="flex items-center justify-between">
        <h1 className="text-2xl font-semibold">Focus</h1>
        <Settings minutes={state.minutes} onSave={save} />
      </header>
      <div role="tablist" aria-label="Views" className="flex">
        {tabs.map((name) => (
          <button
            key={name}
            type="button"
            role="tab"
            aria-selected={tab === name}
            onClick={() => setTab(name)}
            className="h-11 flex-1 border-b-2 aria-selected:border-accent"
          >
            {name}
          </button>
        ))}
      </div>
      <div role="tabpanel" aria-label={tab}>
        {tab === "Timer" && <Timer state={state} update={update} toast={toast} />}
        {tab === "Log" && <Log log={state.log} toast={toast} />}
        {tab === "Stats" && <Stats log={state.log} />}
      </div>
      <div role="status" className="pointer-events-none fixed inset-x-4 bottom-4">
        {message && <p className="mx-auto w-fit rounded-lg bg-ink px-4 py-2 text-canvas">{message.text}</p>}
      </div>
    </main>
  );
}
