import type { JourneyStep } from "../api/types";

export interface PickerCommand {
  type: "takeback:picking" | "takeback:recording";
  on: boolean;
}

/** What the picker tells the builder. The app can send the same, so the builder trusts none of it. */
export type PickerMessage =
  | { type: "takeback:picker-ready" }
  | { type: "takeback:picked"; element: Picked }
  /** Follows each pick, since drawing takes a while. Null if the element could not be drawn. */
  | { type: "takeback:picture"; picture: Blob | null }
  | { type: "takeback:pick-cancelled" }
  | { type: "takeback:step"; step: JourneyStep };

export interface Picked {
  tag: string;
  /** Its own text nodes that are not blank. For a field, its placeholder. */
  texts: string[];
  /** All that it shows, cut short. */
  summary: string;
  /** Where it is written, then where the component that made it is used, and so on outwards. */
  places: Place[];
  /** Its top, bottom and middle, as parts of the viewport's height and width. */
  anchor: { top: number; bottom: number; middle: number };
}

export interface Place {
  file: string;
  /** The file as it was when this ran, which may be several edits ago. */
  source: string;
  offset: number;
  /** If not, React may have reused the node for other JSX since, as in `ready ? <p>…</p> : <p>…</p>`. */
  isCurrent: boolean;
}

/** A recording has this in place of any password. */
export const EXAMPLE_PASSWORD = "Example-password-1";
export const MAX_TEXTS = 8;
export const MAX_PLACES = 4;
export const MAX_TEXT_CHARS = 10_000;
export const MAX_SUMMARY_CHARS = 200;
export const MAX_SOURCE_CHARS = 500_000;
