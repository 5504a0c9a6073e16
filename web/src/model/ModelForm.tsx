import { type ReactNode, useState } from "react";
import type { ModelChoices, ModelInfo, ModelSettings } from "../api/types";
import { Field, SelectField } from "../ui/Field";
import { AdvancedFields, advancedOf, advancedSettings } from "./AdvancedFields";

const baseUrlHints: Partial<Record<ModelSettings["provider"], string>> = {
  openai: "For any server that is compatible with OpenAI, such as vLLM or llama.cpp.",
  azure: "Your resource's endpoint, such as https://NAME.openai.azure.com.",
  bedrock: "For a region other than us-east-1: https://bedrock-mantle.REGION.api.aws.",
  vertex: "For one region: https://REGION-aiplatform.googleapis.com.",
};

interface Props {
  providers: ModelChoices["providers"];
  current?: ModelInfo | null;
  onSubmit(settings: ModelSettings): void;
  children: ReactNode;
}

/** Whether the saved key applies to these settings. It is reused only with the same provider and base URL. */
export function hasKeyFor(
  current: ModelInfo | null | undefined,
  { provider, base_url }: Omit<ModelSettings, "name">,
): boolean {
  return Boolean(current?.has_key) && current?.provider === provider && (current.base_url ?? "") === (base_url ?? "");
}

export function ModelForm({ providers, current, onSubmit, children }: Props) {
  const [chosen, setChosen] = useState(
    providers.find(({ provider }) => provider === current?.provider) ?? providers[0],
  );
  const [name, setName] = useState(current?.name ?? chosen?.default_model ?? "");
  const [baseUrl, setBaseUrl] = useState(current?.base_url ?? "");
  const [key, setKey] = useState("");
  const [advanced, setAdvanced] = useState(advancedOf(current));
  if (!chosen) return null;
  const isAzure = chosen.provider === "azure";
  const isKeySaved = hasKeyFor(current, { provider: chosen.provider, base_url: baseUrl.trim() });

  // A key or an address that was meant for one provider must not be sent to another.
  function switchTo(provider: string) {
    const next = providers.find((choice) => choice.provider === provider);
    setChosen(next);
    setName(next?.default_model ?? "");
    setBaseUrl("");
    setKey("");
    setAdvanced(advancedOf());
  }

  return (
    <form
      className="space-y-3.5"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit({
          provider: chosen.provider,
          name: name.trim(),
          base_url: baseUrl.trim() || null,
          api_key: key.trim() || null,
          ...advancedSettings(advanced),
        });
      }}
    >
      <SelectField label="Provider" value={chosen.provider} onValue={switchTo}>
        {providers.map(({ provider, label }) => (
          <option key={provider} value={provider}>
            {label}
          </option>
        ))}
      </SelectField>
      {chosen.key_url && (
        <Field
          label={chosen.provider === "vertex" ? "Service account key (JSON), or API key" : "API key"}
          type="password"
          value={key}
          onValue={setKey}
          required={!baseUrl.trim() && !isKeySaved}
          placeholder={isKeySaved ? "Saved. Leave it empty to keep it." : undefined}
          hint={
            <a href={chosen.key_url} target="_blank" rel="noreferrer" className="link">
              Get a key from {chosen.label}
            </a>
          }
        />
      )}
      <Field label={isAzure ? "Deployment name" : "Model name"} value={name} onValue={setName} required />
      <Field
        label="Base URL"
        inputMode="url"
        placeholder={isAzure ? undefined : "Optional"}
        required={isAzure}
        value={baseUrl}
        onValue={setBaseUrl}
        hint={baseUrlHints[chosen.provider] ?? "Leave it empty for the provider's usual address."}
      />
      <AdvancedFields provider={chosen.provider} value={advanced} onChange={setAdvanced} />
      {children}
    </form>
  );
}
