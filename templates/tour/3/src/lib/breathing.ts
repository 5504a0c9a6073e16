interface Phase {
  cue: string;
  seconds: number;
  /** How full the lungs are when the phase ends, from 0 to 1. */
  to: number;
}

const inhale = (seconds: number): Phase => ({ cue: "Inhale", seconds, to: 1 });
const hold = (seconds: number): Phase => ({ cue: "Hold", seconds, to: 1 });
const exhale = (seconds: number): Phase => ({ cue: "Exhale", seconds, to: 0 });
const rest = (seconds: number): Phase => ({ cue: "Rest", seconds, to: 0 });

export const RHYTHMS = {
  Calm: [inhale(4), exhale(6)],
  Focus: [inhale(4), hold(4), exhale(4), rest(4)],
  Sleep: [inhale(4), hold(7), exhale(8)],
};

export type Rhythm = keyof typeof RHYTHMS;

export const LENGTHS = [1, 3, 5, 10];

export function describe(rhythm: Rhythm): string {
  return RHYTHMS[rhythm].map(({ cue, seconds }) => `${cue} ${seconds}`).join(" · ");
}

/** What to do, and how full the lungs are, this many seconds into a session. */
export function breathAt(rhythm: Rhythm, elapsed: number): { cue: string; fullness: number } {
  const phases = RHYTHMS[rhythm];
  let time = elapsed % phases.reduce((total, phase) => total + phase.seconds, 0);
  let from = 0;
  for (const { cue, seconds, to } of phases) {
    if (time < seconds) {
      const eased = (1 - Math.cos((Math.PI * time) / seconds)) / 2;
      return { cue, fullness: from + (to - from) * eased };
    }
    time -= seconds;
    from = to;
  }
  return { cue: phases[0].cue, fullness: 0 };
}
