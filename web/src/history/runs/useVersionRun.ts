import { skipToken, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, call, forApp, hasCode } from "../../api/client";
import type { VersionRun } from "../../api/types";

/** The server stops a version's preview that nobody asks about. So this poll keeps it running while the tab is visible. */
const KEEP_ALIVE_MS = 3_000;

/** Runs a version for as long as the component is mounted and its tab is open. */
export function useVersionRun(id: string, sha: string): { run?: VersionRun; ended: boolean; error?: Error } {
  const [started, setStarted] = useState<{ run?: VersionRun; error?: Error }>({});

  useEffect(() => {
    const starting = call(api.POST("/api/v1/apps/{id}/runs", { ...forApp(id), body: { sha } }));
    starting.then(
      (run) => setStarted({ run }),
      (error) => setStarted({ error }),
    );
    // If this request is lost, the server stops the preview anyway once it is idle.
    const end = () =>
      void starting
        .then(({ id: run }) =>
          api.DELETE("/api/v1/apps/{id}/runs/{run}", { params: { path: { id, run } }, keepalive: true }),
        )
        .catch(() => {});
    addEventListener("pagehide", end);
    return () => {
      removeEventListener("pagehide", end);
      end();
    };
  }, [id, sha]);

  const run = started.run?.id;
  const { data, error } = useQuery({
    queryKey: ["/api/v1/apps/{id}/runs/{run}", { path: { id, run } }],
    queryFn: run ? () => call(api.GET("/api/v1/apps/{id}/runs/{run}", { params: { path: { id, run } } })) : skipToken,
    refetchInterval: ({ state }) => !hasCode(state.error, "not_found") && KEEP_ALIVE_MS,
    gcTime: 0,
  });
  return { run: data ?? started.run, ended: hasCode(error, "not_found"), error: started.error };
}
