import { useQuery } from "@tanstack/react-query";
import { api, call, forApp } from "../api/client";
import { routeQuery } from "../api/routeQuery";
import { useWorkspace } from "../workspace/context";

/** What head leaves open, and its journeys that fail. `gaps` is what the review could not look at. */
export function useReview() {
  const { id, head } = useWorkspace().app;
  const review = useQuery({
    queryKey: ["/api/v1/apps/{id}/review", { path: { id } }, head],
    queryFn: ({ signal }) => call(api.POST("/api/v1/apps/{id}/review", { ...forApp(id), body: { sha: head }, signal })),
    staleTime: "static",
    retry: false,
  });
  const journeys = useQuery(routeQuery("/api/v1/apps/{id}/journeys", { path: { id } })).data?.journeys ?? [];
  const problems = [
    ...(review.data?.findings ?? []),
    ...journeys
      .filter(({ marks }) => marks.at(-1)?.passed === false)
      .map(({ name }) => ({ severity: "medium" as const, message: `The journey “${name}” does not work.` })),
  ];
  return {
    status: review.status,
    problems,
    isSerious: problems.some(({ severity }) => severity === "high"),
    gaps: review.error ? [review.error.message] : (review.data?.gaps ?? []),
  };
}

export type Review = ReturnType<typeof useReview>;
