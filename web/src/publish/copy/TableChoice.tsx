import { count } from "../../lib/format";
import { tableName } from "../../services/database/tableName";
import { Callout } from "../../ui/Callout";
import { Checkbox } from "../../ui/Checkbox";
import {
  type Choice,
  type Choices,
  type Comparison,
  canBeCopied,
  doubtfulLinks,
  isChosen,
  isReplaced,
} from "./choices";

interface Props {
  table: Comparison;
  all: Comparison[];
  choices: Choices;
  onChoose(choice: Choice): void;
}

export function TableChoice({ table, all, choices, onChoose }: Props) {
  const { different, fingerprint } = table;
  const chosen = isChosen(table, choices);
  return (
    <li className="space-y-2 px-3 py-2 wrap-anywhere">
      <div>
        {canBeCopied(table) ? (
          <Checkbox label={tableName(table)} checked={chosen} onChange={(add) => onChoose({ add })} />
        ) : (
          <p className="pl-6 text-muted">{tableName(table)}</p>
        )}
        <p className="pl-6 text-xs text-muted">{table.problem ?? summarize(table)}</p>
      </div>
      {chosen && fingerprint && (
        <div className="space-y-2 pl-6">
          <DifferentRows table={table} />
          <Checkbox
            label={`Replace ${count(different, "row")} with the preview's`}
            checked={isReplaced(table, choices)}
            onChange={(on) => onChoose({ add: true, replace: on ? fingerprint : undefined })}
          />
          <p className="text-xs text-muted">
            Look first: a visitor's row can have the same number as one that you made in the preview.
          </p>
        </div>
      )}
      {chosen &&
        doubtfulLinks(table, all, choices).map((other) => (
          <Callout key={tableName(other)} tone="warn">
            <p className="text-xs">
              These rows point at rows of “{tableName(other)}”, and some of those differ in the published app. A copied
              row may end up with the wrong one.
            </p>
          </Callout>
        ))}
    </li>
  );
}

function summarize({ missing, different }: Comparison): string {
  const parts = [
    missing > 0 && `${count(missing, "row")} to add`,
    different > 0 && `${count(different, "row")} with other values`,
  ];
  return parts.filter(Boolean).join(" · ") || "Nothing to copy";
}

function DifferentRows({ table: { examples, different } }: { table: Comparison }) {
  return (
    <ul className="space-y-1.5 rounded-lg bg-well p-2 text-xs">
      {examples.map(({ key, values }) => (
        <li key={key}>
          <p className="font-medium">{key}</p>
          {values.map(({ column, published, preview }) => (
            <p key={column}>
              {column}: {quote(published)} in the published app, {quote(preview)} in the preview
            </p>
          ))}
        </li>
      ))}
      {different > examples.length && <li>And {different - examples.length} more.</li>}
    </ul>
  );
}

const quote = (value?: string | null) => (value == null ? "empty" : `“${value}”`);
