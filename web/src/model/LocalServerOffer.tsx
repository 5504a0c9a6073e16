import { useState } from "react";
import type { LocalServer, ModelSettings } from "../api/types";
import { Button } from "../ui/Button";

interface Props {
  server: LocalServer;
  disabled: boolean;
  onUse(settings: ModelSettings): void;
}

export function LocalServerOffer({ server: { label, provider, base_url, models }, disabled, onUse }: Props) {
  const [picked, setPicked] = useState<string>();
  const name = picked ?? models[0];
  return (
    <div className="space-y-2 rounded-xl bg-accent-soft p-3">
      <p className="font-medium">{label} is running on this machine</p>
      {name === undefined ? (
        <p>It has no model yet. Download one in {label}, then come back.</p>
      ) : (
        <div className="flex items-center gap-2">
          <select
            aria-label={`${label} model`}
            className="field h-9 min-w-0"
            value={name}
            onChange={(event) => setPicked(event.target.value)}
          >
            {models.map((model) => (
              <option key={model}>{model}</option>
            ))}
          </select>
          <Button look="primary" disabled={disabled} onClick={() => onUse({ provider, base_url, name })}>
            Use {label}
          </Button>
        </div>
      )}
    </div>
  );
}
