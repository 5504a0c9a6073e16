import ReconnectingSocket from "partysocket/ws";
import { useEffect } from "react";
import { queries, useGet } from "./api";

/** A socket to one of the app's routes. It connects again whenever it is lost, until `close` is called. */
export function connect(path: string): ReconnectingSocket {
  // A hidden tab waits, or it would wake a sleeping app for ever.
  const whenShown = async () => {
    while (document.hidden) await new Promise((done) => addEventListener("visibilitychange", done, { once: true }));
    return location.origin.replace("http", "ws") + path;
  };
  // Waking the app can take a few seconds.
  return new ReconnectingSocket(whenShown, [], { minReconnectionDelay: 500, connectionTimeout: 30_000 });
}

const livePaths: string[] = [];
let changes: ReconnectingSocket | undefined;

function readAgain() {
  void queries.invalidateQueries({ predicate: ({ queryKey }) => livePaths.includes(queryKey[0] as string) });
}

/** Like `useGet`, but it reads again whenever anybody has changed anything. */
export function useLive<T>(path: string) {
  useEffect(() => {
    changes ??= connect("/api/changes");
    // What changed while there was no connection was never announced.
    changes.onopen = changes.onmessage = readAgain;
    livePaths.push(path);
    return () => void livePaths.splice(livePaths.indexOf(path), 1);
  }, [path]);
  return useGet<T>(path);
}
