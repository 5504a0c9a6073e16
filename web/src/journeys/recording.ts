import { createStore } from "../lib/store";

/** The app in whose preview the maker is recording a journey. */
export const recordingIn = createStore<string | null>(null);
