import { createStore } from "../lib/store";

/**
 * The token of a sign-in link that the server did not follow: it was refused, or somebody else is signed in.
 * It leaves the address bar at once.
 */
export const linkToken = createStore(new URLSearchParams(location.search).get("token"));

if (linkToken.get() !== null) history.replaceState(null, "", location.origin + location.pathname);
