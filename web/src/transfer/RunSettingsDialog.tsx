import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call, forApp } from "../api/client";
import { routeQuery } from "../api/routeQuery";
import type { components } from "../api/schema.gen";
import { ErrorCallout } from "../ui/Callout";
import { Dialog } from "../ui/Dialog";
import { Field, SelectField } from "../ui/Field";
import { Form } from "../ui/Form";
import { useWorkspace } from "../workspace/context";

type Settings = components["schemas"]["RunSettings"];

const managers = ["npm", "pnpm", "yarn", "bun"] as const;

export default function RunSettingsDialog({ onClose }: { onClose(): void }) {
  const { app } = useWorkspace();
  const { data, error } = useQuery({
    ...routeQuery("/api/v1/apps/{id}/run-settings", { path: { id: app.id } }),
    gcTime: 0,
  });
  return (
    <Dialog
      title="Run settings"
      description="These are worked out from the app's files. Change them if the preview does not start."
      onClose={onClose}
    >
      <ErrorCallout>{error?.message}</ErrorCallout>
      {data && <RunForm appId={app.id} settings={data} onClose={onClose} />}
    </Dialog>
  );
}

function RunForm({ appId, settings, onClose }: { appId: string; settings: Settings; onClose(): void }) {
  const [manager, setManager] = useState(settings.package_manager ?? undefined);
  const [command, setCommand] = useState(settings.dev_command ?? "");
  const body = { package_manager: manager, dev_command: command };
  const save = () => call(api.PUT("/api/v1/apps/{id}/run-settings", { ...forApp(appId), body })).then(onClose);
  return (
    <Form action="Save and restart" onSubmit={save} onCancel={onClose}>
      <SelectField
        label="Package manager"
        value={manager ?? ""}
        onValue={(chosen) => setManager(managers.find((name) => name === chosen))}
      >
        <option value="">As detected ({settings.detected_package_manager})</option>
        {managers.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </SelectField>
      <Field
        label="Dev command"
        placeholder="As detected"
        hint={
          <>
            It must serve the app on <code>$PORT</code>. Left empty, it is{" "}
            <code className="wrap-anywhere">{settings.detected_dev_command}</code>
          </>
        }
        value={command}
        onValue={setCommand}
      />
    </Form>
  );
}
