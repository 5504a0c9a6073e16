import type { ModelInfo, ModelSettings } from "../api/types";
import { Disclosure } from "../ui/Disclosure";
import { Field, SelectField, TextAreaField } from "../ui/Field";

const EFFORTS = { none: "No thinking", low: "Low", medium: "Medium", high: "High", xhigh: "Very high", max: "Highest" };

/** The settings that most models don't need, as they are typed. */
export type Advanced = Record<"window" | "maxOutput" | "effort" | "workspace" | "headers", string>;

export function advancedOf(model?: ModelInfo | null): Advanced {
  return {
    window: String(model?.window ?? ""),
    maxOutput: String(model?.max_output ?? ""),
    effort: model?.effort ?? "",
    workspace: model?.workspace ?? "",
    headers: (model?.headers ?? []).map((name) => `${name}:`).join("\n"),
  };
}

export function advancedSettings(typed: Advanced): Omit<ModelSettings, "provider" | "name"> {
  const lines = typed.headers.split("\n").filter((line) => line.trim());
  const headers = lines.map((line) => {
    const [name = "", ...value] = line.split(":");
    return [name.trim(), value.join(":").trim()] as const;
  });
  return {
    window: typed.window ? Number(typed.window) : null,
    max_output: typed.maxOutput ? Number(typed.maxOutput) : null,
    effort: (typed.effort || null) as ModelSettings["effort"],
    workspace: typed.workspace.trim() || null,
    headers: Object.fromEntries(headers),
  };
}

interface Props {
  provider: ModelSettings["provider"];
  value: Advanced;
  onChange(value: Advanced): void;
}

export function AdvancedFields({ provider, value, onChange }: Props) {
  const set = (field: keyof Advanced) => (text: string) => onChange({ ...value, [field]: text });
  const tokens = { type: "number", min: 1, placeholder: "Automatic" };
  return (
    <Disclosure summary="More settings" className="font-medium" startOpen={Object.values(value).some(Boolean)}>
      <div className="space-y-3.5 pt-3.5">
        <div className="grid grid-cols-2 gap-3">
          <Field
            label="Context window"
            hint="Tokens in a request and its answer"
            value={value.window}
            onValue={set("window")}
            {...tokens}
          />
          <Field
            label="Output limit"
            hint="Tokens in one answer"
            value={value.maxOutput}
            onValue={set("maxOutput")}
            {...tokens}
          />
        </div>
        <SelectField label="Effort" value={value.effort} onValue={set("effort")}>
          <option value="">The model's own</option>
          {Object.entries(EFFORTS).map(([effort, label]) => (
            <option key={effort} value={effort}>
              {label}
            </option>
          ))}
        </SelectField>
        {provider === "anthropic" && (
          <Field
            label="Workspace ID"
            hint="Only for a key that is not tied to one workspace."
            placeholder="wrkspc_…"
            value={value.workspace}
            onValue={set("workspace")}
          />
        )}
        <TextAreaField
          label="Extra headers"
          hint="One on each line. Saved values are not shown: a name alone keeps its value."
          className="py-2 font-mono"
          rows={2}
          placeholder="X-Team: design"
          value={value.headers}
          onValue={set("headers")}
        />
      </div>
    </Disclosure>
  );
}
