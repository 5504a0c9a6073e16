import { useEffect, useEffectEvent, useState } from "react";

type Status = "ready" | "running" | "paused" | "finished";

/** Counts from a start time, so it stays right when a background tab is slowed down. */
export function useTimer(seconds: number, onFinish: () => void) {
  const [status, setStatus] = useState<Status>("ready");
  const [startedAt, setStartedAt] = useState(0);
  const [elapsed, setElapsed] = useState(0);
  const finish = useEffectEvent(onFinish);

  useEffect(() => {
    if (status !== "running") return;
    const ticker = setInterval(() => {
      const now = (Date.now() - startedAt) / 1000;
      setElapsed(Math.min(now, seconds));
      if (now < seconds) return;
      clearInterval(ticker);
      setStatus("finished");
      finish();
    }, 100);
    return () => clearInterval(ticker);
  }, [status, startedAt, seconds]);

  return {
    status,
    elapsed,
    start() {
      const from = status === "paused" ? elapsed : 0;
      setElapsed(from);
      setStartedAt(Date.now() - from * 1000);
      setStatus("running");
    },
    pause: () => setStatus("paused"),
    reset() {
      setElapsed(0);
      setStatus("ready");
    },
  };
}
