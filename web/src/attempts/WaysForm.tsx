import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Coins, Sparkles } from "lucide-react";
import { useId, useState } from "react";
import { MAX_ATTEMPTS } from "../api/limits";
import { agentsQuery, statusQuery } from "../api/queries";
import type { Way } from "../api/types";
import { useIsOwner } from "../people/me";
import { Button } from "../ui/Button";
import { Checkbox } from "../ui/Checkbox";
import { Disclosure } from "../ui/Disclosure";
import { Field, SelectField, TextAreaField } from "../ui/Field";
import { Form } from "../ui/Form";
import { describeCost } from "./describe";
import { estimateQuery } from "./queries";

const COUNTS = Array.from({ length: MAX_ATTEMPTS - 1 }, (_, index) => index + 2);
/** Well below the server's limit in bytes, whatever the script. */
const MAX_DIRECTION_CHARS = 500;

const DIRECTIONS = [
  "Calm and minimal, with plenty of space",
  "Playful and colourful, with round shapes",
  "Bold and editorial, with large type",
  "Dense and practical, like a professional tool",
  "Warm and handmade, with earthy colours",
  "Dark and sleek, with one bright accent",
  "Classic and elegant, with serif headings",
  "Made for one thumb on a phone",
];

interface Props {
  appId?: string;
  prompt: string;
  /** The ways to begin with. */
  initial?: Way[];
  onPrompt(prompt: string): void;
  onSubmit(ways: Way[]): Promise<unknown>;
  onCancel(): void;
}

/** One prompt, how many times to run it, how each run differs, and what all of it will cost. */
export function WaysForm({ appId, prompt, initial = [], onPrompt, onSubmit, onCancel }: Props) {
  const [total, setTotal] = useState(initial.length || 3);
  // Those beyond `total` are remembered, in case the maker raises it again.
  const [typed, setTyped] = useState(initial);
  const [suggested, setSuggested] = useState(0);
  const [useSecrets, setUseSecrets] = useState(false);
  const ways = Array.from({ length: total }, (_, index) => typed[index] ?? {});
  const change = (index: number, way: Way) =>
    setTyped(Object.assign([...typed], { [index]: { ...ways[index], ...way } }));
  const estimate = useQuery({
    ...estimateQuery(appId ?? "", total),
    enabled: Boolean(appId),
    placeholderData: keepPreviousData,
  });
  const group = useId();

  // A suggestion replaces another suggestion, but never what the maker wrote.
  function suggest() {
    const isOwn = ({ direction }: Way) => direction?.trim() && !DIRECTIONS.includes(direction);
    const next = (index: number) => DIRECTIONS[(suggested + index) % DIRECTIONS.length];
    setTyped(ways.map((way, index) => (isOwn(way) ? way : { ...way, direction: next(index) })));
    setSuggested(suggested + total);
  }
  const tidy = ({ agent, model, direction }: Way): Way => ({
    agent: agent || undefined,
    model: model?.trim() || undefined,
    direction: direction?.trim() || undefined,
    use_secrets: useSecrets || undefined,
  });

  return (
    <Form action={`Start ${total} attempts`} onSubmit={() => onSubmit(ways.map(tidy))} onCancel={onCancel}>
      <TextAreaField
        label="What to build"
        required
        spellCheck
        autoCapitalize="sentences"
        value={prompt}
        onValue={onPrompt}
        className="field-sizing-content max-h-32 min-h-16 resize-none py-2"
      />
      <div className="flex items-center justify-between gap-2">
        <div role="radiogroup" aria-label="How many attempts" className="flex rounded-xl bg-well p-0.5">
          {COUNTS.map((each) => (
            <label
              key={each}
              className="relative flex h-8 items-center rounded-[0.625rem] px-2.5 font-medium whitespace-nowrap text-muted outline-accent has-checked:bg-card has-checked:text-ink has-checked:shadow-card has-focus-visible:outline-2"
            >
              <input
                type="radio"
                name={group}
                checked={each === total}
                onChange={() => setTotal(each)}
                className="absolute inset-0 size-full cursor-pointer opacity-0"
              />
              {each} ways
            </label>
          ))}
        </div>
        <Button small look="ghost" icon={Sparkles} onClick={suggest}>
          <span>
            Suggest<span className="max-sm:sr-only"> designs</span>
          </span>
        </Button>
      </div>
      <div className="space-y-2">
        {ways.map((way, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a way is known by its place
          <label key={index} className="flex items-center gap-2.5">
            <span className="w-3 text-center font-medium text-muted">{index + 1}</span>
            <input
              aria-label={`Direction of attempt ${index + 1}`}
              placeholder="A direction, or leave it to the agent"
              maxLength={MAX_DIRECTION_CHARS}
              value={way.direction ?? ""}
              onChange={({ target }) => change(index, { direction: target.value })}
              className="field"
            />
          </label>
        ))}
      </div>
      <Builders ways={ways} onChange={change} />
      {estimate.data?.has_secrets && (
        <div>
          <Checkbox
            label="Let them call other services with this app's secrets"
            checked={useSecrets}
            onChange={setUseSecrets}
          />
          <p className="pl-6 text-xs text-muted">
            {useSecrets
              ? "Those calls are real. Keys that look like ones for payments, messages or databases are still withheld."
              : "Otherwise their servers stay off the web, so that none charges or writes to anyone."}
          </p>
        </div>
      )}
      <p role="status" className="flex gap-2.5 rounded-xl bg-well px-3 py-2.5">
        <Coins className="mt-0.75 text-accent" />
        <span>
          {describeCost(total, estimate.isPlaceholderData ? undefined : estimate.data)}
          {ways.some(({ model, agent }) => model || agent) && " Another agent or model may cost more or less."}
        </span>
      </p>
    </Form>
  );
}

/** The agent and the model of each attempt. Only the owner, whose key pays, may name another model. */
function Builders({ ways, onChange }: { ways: Way[]; onChange(index: number, way: Way): void }) {
  const isOwner = useIsOwner();
  const agents = useQuery(agentsQuery).data?.agents ?? [];
  const model = useQuery(statusQuery).data?.model;
  return (
    <Disclosure
      summary={isOwner ? "Other agents or models" : "Other agents"}
      startOpen={ways.some((way) => way.agent || way.model)}
      className="w-fit text-muted"
    >
      <div className="space-y-2 pt-2">
        {ways.map((way, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a way is known by its place
          <div key={index} className="grid auto-cols-fr grid-flow-col gap-2">
            <SelectField
              label={`Agent ${index + 1}`}
              value={way.agent ?? ""}
              onValue={(agent) => onChange(index, { agent })}
            >
              <option value="">The app's own</option>
              {agents.map(({ name, label, unusable }) => (
                <option key={name} value={name} disabled={Boolean(unusable)}>
                  {label}
                </option>
              ))}
            </SelectField>
            {isOwner && (
              <Field
                label={`Model ${index + 1}`}
                placeholder={model?.name}
                value={way.model ?? ""}
                onValue={(model) => onChange(index, { model })}
              />
            )}
          </div>
        ))}
        {isOwner && <p className="text-xs text-muted">Name a model of the provider that this server uses.</p>}
      </div>
    </Disclosure>
  );
}
