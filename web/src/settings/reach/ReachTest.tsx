import { useMutation } from "@tanstack/react-query";
import { CircleCheck, CircleX, TriangleAlert } from "lucide-react";
import { api, call } from "../../api/client";
import { queryClient } from "../../api/queryClient";
import type { components } from "../../api/schema.gen";
import { Button } from "../../ui/Button";
import { ErrorCallout } from "../../ui/Callout";
import { Message } from "../../ui/Message";
import { Section } from "../../ui/Section";
import { setupQuery } from "./setup";

type Step = components["schemas"]["ReachStep"];

const outcomes = {
  passed: { Icon: CircleCheck, color: "text-accent", label: "Passed" },
  warning: { Icon: TriangleAlert, color: "text-warn", label: "Warning" },
  failed: { Icon: CircleX, color: "text-danger", label: "Failed" },
};

const NOT_IN_LAN_MODE: Step = {
  title: "Takeback is started for this network",
  outcome: "failed",
  cause: "It is running without `--lan`.",
  cure: "Stop it, and start it with the command above.",
};

async function runTest(url?: string): Promise<Step[]> {
  // The server may have been restarted since this page was opened.
  const setup = await queryClient.fetchQuery({ ...setupQuery, staleTime: 0 });
  if (!url && setup.way !== "lan") return [NOT_IN_LAN_MODE];
  return (await call(api.POST("/api/v1/reach/test", { body: { url } }))).steps;
}

/** Tests `url` or, without one, the address that LAN mode has given the server. */
export function ReachTest({ url }: { url?: string }) {
  const test = useMutation({ mutationFn: () => runTest(url), meta: { quiet: true } });
  return (
    <Section
      title="Test it"
      hint="The server calls itself as a visitor would. It can't see a firewall that stops only others, so open an app on your phone too."
    >
      <Button look="primary" busy={test.isPending} onClick={() => test.mutate()}>
        Test
      </Button>
      <ErrorCallout>{test.error?.message}</ErrorCallout>
      <p role="status" className="font-medium empty:hidden">
        {test.isPending ? "Testing…" : test.data && summarize(test.data)}
      </p>
      {test.data && (
        <ol aria-label="Results" className="space-y-2">
          {test.data.map((step) => (
            <Result key={step.title} step={step} />
          ))}
        </ol>
      )}
    </Section>
  );
}

function summarize(steps: Step[]): string {
  const has = (outcome: Step["outcome"]) => steps.some((step) => step.outcome === outcome);
  if (has("failed")) return "It does not work yet. Start with the first step that failed.";
  return has("warning") ? "It works, but not for everyone." : "Every step passed.";
}

function Result({ step: { title, outcome, cause, cure } }: { step: Step }) {
  const { Icon, color, label } = outcomes[outcome];
  return (
    <li className="flex gap-2.5">
      <Icon className={`mt-0.75 ${color}`} />
      <div className="min-w-0 wrap-anywhere">
        <p>
          <span className="sr-only">{label}: </span>
          <Message text={title} />
        </p>
        {cause && (
          <p className="text-xs text-muted">
            <Message text={`${cause} ${cure}`} />
          </p>
        )}
      </div>
    </li>
  );
}
