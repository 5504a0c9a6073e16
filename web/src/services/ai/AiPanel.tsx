import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call, forApp } from "../../api/client";
import { routeQuery } from "../../api/routeQuery";
import { Field } from "../../ui/Field";
import { Form } from "../../ui/Form";
import { Meter } from "../../ui/Meter";
import { Pending } from "../../ui/Pending";
import { Section } from "../../ui/Section";
import { useWorkspace } from "../../workspace/context";

const WHOLE_NUMBER = { type: "number", min: 0, max: 4_000_000_000, required: true };

export function AiPanel() {
  const { id } = useWorkspace().app;
  const usage = useQuery({ ...routeQuery("/api/v1/apps/{id}/ai", { path: { id } }), meta: { service: "ai" } });
  const [typed, setTyped] = useState<{ tokens?: string; requests?: string }>({});
  if (!usage.data) return <Pending error={usage.error} />;
  const { limits, tokens_today, requests_today } = usage.data;
  const { tokens = String(limits.day_tokens), requests = String(limits.visitor_requests) } = typed;

  async function save() {
    const body = { day_tokens: Number(tokens), visitor_requests: Number(requests) };
    await call(api.PUT("/api/v1/apps/{id}/ai/limits", { ...forApp(id), body }));
    await usage.refetch();
    setTyped({});
  }

  return (
    <div className="mx-auto max-w-2xl space-y-4">
      <Section title="Today" hint="For the preview and the published app together. It counts in your own quota too.">
        <div className="grid grid-cols-2 gap-6">
          <Meter label="Tokens" used={tokens_today} limit={limits.day_tokens} format={(it) => it.toLocaleString()} />
          <Meter label="Requests" used={requests_today} />
        </div>
      </Section>
      <Section title="Limits" hint="Past one of these, the app tells people to try again tomorrow.">
        <Form action="Save" disabled={Object.keys(typed).length === 0} onSubmit={save}>
          <Field
            label="Tokens a day"
            hint="A page of text is about 700 tokens. Questions and answers both count."
            value={tokens}
            onValue={(tokens) => setTyped({ ...typed, tokens })}
            {...WHOLE_NUMBER}
          />
          <Field
            label="Requests a day for each visitor"
            value={requests}
            onValue={(requests) => setTyped({ ...typed, requests })}
            {...WHOLE_NUMBER}
          />
        </Form>
      </Section>
    </div>
  );
}
