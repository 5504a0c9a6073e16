import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "../../api/client";
import { queryClient } from "../../api/queryClient";
import { ErrorCallout } from "../../ui/Callout";
import { ConfirmDialog } from "../../ui/ConfirmDialog";
import { Field, SelectField } from "../../ui/Field";
import { Form } from "../../ui/Form";
import { toast } from "../../ui/toast";
import { carrierQuery, type MailCarrier } from "./queries";

type Kind = MailCarrier["carrier"];
type Smtp = Extract<MailCarrier, { carrier: "smtp" }>;
type Resend = Extract<MailCarrier, { carrier: "resend" }>;

const kinds: [Kind, string, string][] = [
  ["outbox", "Outbox only", "Nothing leaves this server. You read each app's mail in its Data tab."],
  ["smtp", "A mail server", "Any provider that speaks SMTP."],
  ["resend", "Resend", "It also gets a copy of each app's contact list."],
];
const usualPorts: Record<Smtp["security"], number> = { starttls: 587, tls: 465, none: 25 };
const KEPT = "Saved. Type a new one to replace it.";

export function CarrierSettings() {
  const { data: saved, error } = useQuery(carrierQuery);
  return saved ? <CarrierForm saved={saved} /> : <ErrorCallout>{error?.message}</ErrorCallout>;
}

function CarrierForm({ saved }: { saved: MailCarrier }) {
  const [kind, setKind] = useState(saved.carrier);
  const [smtp, setSmtp] = useState<Smtp>(
    saved.carrier === "smtp" ? saved : { carrier: "smtp", from: "", host: "", port: 587, security: "starttls" },
  );
  const [resend, setResend] = useState<Resend>(saved.carrier === "resend" ? saved : { carrier: "resend", from: "" });

  const [isAsking, setAsking] = useState(false);
  const credential =
    saved.carrier === "resend" ? "Resend key" : saved.carrier === "smtp" && saved.username && "mail server's password";
  const dropsCredential = credential && (kind !== saved.carrier || (kind === "smtp" && !smtp.username));

  async function save() {
    const body = { smtp, resend, outbox: { carrier: "outbox" as const } }[kind];
    queryClient.setQueryData(carrierQuery.queryKey, await call(api.PUT("/api/v1/mail", { body })));
    setSmtp({ ...smtp, password: null });
    setResend({ ...resend, api_key: null });
    toast({ tone: "info", title: kind === "outbox" ? "Mail now stays in the outbox." : "Apps now send real mail." });
  }

  return (
    <>
      <Form
        action={kind === "outbox" ? "Save" : "Test and save"}
        onSubmit={async () => (dropsCredential ? setAsking(true) : save())}
      >
        <fieldset className="space-y-2">
          <legend className="sr-only">Carrier</legend>
          {kinds.map(([value, label, hint]) => (
            <label
              key={value}
              className="flex cursor-pointer gap-3 rounded-xl border px-3 py-2 has-checked:border-accent"
            >
              <input
                type="radio"
                name="carrier"
                className="mt-0.75 size-4 shrink-0 accent-accent"
                checked={kind === value}
                onChange={() => setKind(value)}
              />
              <span className="font-medium">
                {label}
                <span className="block text-xs font-normal text-muted">{hint}</span>
              </span>
            </label>
          ))}
        </fieldset>
        {kind === "smtp" && (
          <SmtpFields
            smtp={smtp}
            hasPassword={saved.carrier === "smtp" && Boolean(saved.username)}
            onChange={setSmtp}
          />
        )}
        {kind === "resend" && (
          <>
            <FromField value={resend.from} onValue={(from) => setResend({ ...resend, from })} />
            <Field
              label="API key"
              type="password"
              required={saved.carrier !== "resend"}
              placeholder={saved.carrier === "resend" ? KEPT : "re_…"}
              hint="Make one at resend.com/api-keys. Contact lists need full access."
              value={resend.api_key ?? ""}
              onValue={(api_key) => setResend({ ...resend, api_key })}
            />
          </>
        )}
      </Form>
      {isAsking && (
        <ConfirmDialog
          title={`Forget the ${credential}?`}
          description="This change deletes it, and it can't be shown first. To go back, you will have to enter it again."
          action="Forget and save"
          onConfirm={save}
          onClose={() => setAsking(false)}
        />
      )}
    </>
  );
}

function FromField(props: { value: string; onValue(from: string): void }) {
  const hint = "An address that the carrier lets you write from.";
  return <Field label="From" required placeholder="My Shop <hello@example.com>" hint={hint} {...props} />;
}

function SmtpFields({ smtp, hasPassword, onChange }: { smtp: Smtp; hasPassword: boolean; onChange(smtp: Smtp): void }) {
  const set = (change: Partial<Smtp>) => onChange({ ...smtp, ...change });
  return (
    <>
      <FromField value={smtp.from} onValue={(from) => set({ from })} />
      <Field
        label="Server"
        required
        placeholder="smtp.example.com"
        value={smtp.host}
        onValue={(host) => set({ host })}
      />
      <div className="grid grid-cols-2 gap-3">
        <SelectField
          label="Encryption"
          value={smtp.security}
          onValue={(chosen) => {
            const security = chosen as Smtp["security"];
            set({ security, port: smtp.port === usualPorts[smtp.security] ? usualPorts[security] : smtp.port });
          }}
        >
          <option value="starttls">STARTTLS</option>
          <option value="tls">TLS</option>
          <option value="none">None</option>
        </SelectField>
        <Field
          label="Port"
          type="number"
          required
          min={1}
          max={65_535}
          value={smtp.port || ""}
          onValue={(port) => set({ port: Number(port) })}
        />
      </div>
      <Field label="User name" value={smtp.username ?? ""} onValue={(username) => set({ username })} />
      <Field
        label="Password"
        type="password"
        placeholder={hasPassword ? KEPT : undefined}
        value={smtp.password ?? ""}
        onValue={(password) => set({ password })}
      />
    </>
  );
}
