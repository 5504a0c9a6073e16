import type { Account } from "../api/types";
import { Field } from "../ui/Field";
import { Meter } from "../ui/Meter";
import { type QuotaFieldValues, quotaLimits } from "./quota";

/** How much of each quota a user has used. */
export function QuotaMeters({ account: { used, quota } }: { account: Account }) {
  return (
    <div className="@container">
      <div className="grid grid-cols-2 gap-x-4 gap-y-2 @xs:grid-cols-3 @xl:grid-cols-[2fr_2fr_3fr_3fr_3fr]">
        {quotaLimits.map(({ key, label, usedLabel = label, format, ...limit }) => (
          <Meter key={key} label={usedLabel} used={limit.used(used)} limit={quota[key]} format={format} />
        ))}
      </div>
    </div>
  );
}

export function QuotaFields({ typed, onChange }: { typed: QuotaFieldValues; onChange(typed: QuotaFieldValues): void }) {
  return (
    <div className="@container">
      <div className="grid grid-cols-2 gap-3 @xl:grid-cols-5">
        {quotaLimits.map(({ key, label, unit, step }) => (
          <Field
            key={key}
            label={unit ? `${label} (${unit})` : label}
            type="number"
            min={0}
            max={Number.MAX_SAFE_INTEGER}
            step={step}
            placeholder="No limit"
            value={typed[key]}
            onValue={(text) => onChange({ ...typed, [key]: text })}
          />
        ))}
      </div>
    </div>
  );
}
