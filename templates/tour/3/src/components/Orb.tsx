import type { ReactNode } from "react";

interface Props {
  /** From 0 (breathed out) to 1 (breathed in). */
  fullness: number;
  /** How much of the session has passed, from 0 to 1. */
  progress: number;
  /** Follows `fullness` closely, where it would otherwise drift there. */
  live: boolean;
  children: ReactNode;
}

/** Each layer's size when breathed out and in. The halos travel further than the core. */
const LAYERS = [
  { from: 0.66, to: 0.94, look: "bg-halo/20" },
  { from: 0.62, to: 0.82, look: "bg-halo/30" },
  { from: 0.58, to: 0.7, look: "bg-orb shadow-glow" },
];

export function Orb({ fullness, progress, live, children }: Props) {
  const pace = live ? "duration-100 ease-linear" : "duration-1000";

  return (
    <div className="relative grid size-[clamp(15rem,min(80vw,46dvh),26rem)] place-items-center">
      {LAYERS.map(({ from, to, look }) => (
        <div
          key={look}
          style={{ scale: from + (to - from) * fullness }}
          className={`absolute inset-0 rounded-full transition-[scale] ${pace} ${look}`}
        />
      ))}
      <svg aria-hidden="true" viewBox="0 0 200 200" className="absolute inset-0 -rotate-90 overflow-visible fill-none">
        <circle cx="100" cy="100" r="99" strokeWidth="0.6" className="stroke-ink/20" />
        <circle
          cx="100"
          cy="100"
          r="99"
          pathLength={1}
          strokeDasharray={`${progress} 2`}
          strokeWidth="1.5"
          strokeLinecap="round"
          className="stroke-accent"
        />
        <circle cx="199" cy="100" r="3" transform={`rotate(${progress * 360} 100 100)`} className="fill-accent" />
      </svg>
      <div className="relative text-center text-on-orb">{children}</div>
    </div>
  );
}
