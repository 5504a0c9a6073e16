import { timeAgo } from "../lib/format";
import { createStore, useStore } from "../lib/store";

const clock = createStore(Date.now());
setInterval(() => clock.set(Date.now()), 30_000);

export function TimeAgo({ time }: { time: string }) {
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {timeAgo(time, useStore(clock))}
    </time>
  );
}
