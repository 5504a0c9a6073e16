import { X } from "lucide-react";
import { useState } from "react";
import { IconButton } from "../../../ui/Button";
import { Field, SelectField } from "../../../ui/Field";
import { FormDialog } from "../../../ui/FormDialog";
import type { Column, Filter } from "./requests";

type Test = Filter["test"];

const WORDS: Record<Test, string> = {
  contains: "contains",
  is: "is",
  is_not: "is not",
  less_than: "is less than",
  at_most: "is at most",
  greater_than: "is more than",
  at_least: "is at least",
  is_null: "is null",
  is_not_null: "is not null",
};

const needsValue = (test: Test) => test !== "is_null" && test !== "is_not_null";

const choicesOf = (column?: Column) => (column?.kind === "boolean" ? ["true", "false"] : (column?.choices ?? []));

function testsFor(column?: Column): Test[] {
  if (choicesOf(column).length > 0) return ["is", "is_not", "is_null", "is_not_null"];
  const exact: Test[] = ["is", "is_not", "less_than", "at_most", "greater_than", "at_least", "is_null", "is_not_null"];
  const isSearched = column?.kind === "text" || column?.kind === "other" || column?.kind === "timestamp";
  return isSearched ? ["contains", ...exact] : [...exact, "contains"];
}

const firstFilter = (column?: Column): Filter => ({
  column: column?.name ?? "",
  test: testsFor(column)[0] ?? "is",
  value: choicesOf(column)[0] ?? "",
});

export const describeFilter = ({ column, test, value }: Filter) =>
  `${column} ${WORDS[test]}${needsValue(test) ? ` “${value}”` : ""}`;

interface Props {
  columns: Column[];
  /** If it fails, the dialog stays open and shows why. */
  onAdd(filter: Filter): Promise<unknown>;
  onClose(): void;
}

export function FilterDialog({ columns, onAdd, onClose }: Props) {
  const [filter, setFilter] = useState(firstFilter(columns.find(({ kind }) => kind === "text") ?? columns[0]));
  const named = (name: string) => columns.find((column) => column.name === name);
  const tests = testsFor(named(filter.column));
  const choices = choicesOf(named(filter.column));
  const value = { label: "Value", value: filter.value, onValue: (value: string) => setFilter({ ...filter, value }) };
  return (
    <FormDialog
      title="Filter the rows"
      description="Only the rows that pass every filter are shown and exported."
      action="Apply"
      onSubmit={() => onAdd(filter)}
      onClose={onClose}
    >
      <SelectField label="Column" value={filter.column} onValue={(name) => setFilter(firstFilter(named(name)))}>
        {columns.map(({ name }) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </SelectField>
      <SelectField
        label="Test"
        value={filter.test}
        onValue={(chosen) => setFilter({ ...filter, test: tests.find((test) => test === chosen) ?? filter.test })}
      >
        {tests.map((test) => (
          <option key={test} value={test}>
            {WORDS[test]}
          </option>
        ))}
      </SelectField>
      {needsValue(filter.test) &&
        (choices.length > 0 ? (
          <SelectField {...value}>
            {choices.map((choice) => (
              <option key={choice} value={choice}>
                {choice}
              </option>
            ))}
          </SelectField>
        ) : (
          <Field {...value} />
        ))}
    </FormDialog>
  );
}

export function FilterList({ filters, onRemove }: { filters: Filter[]; onRemove(filter: Filter): void }) {
  if (filters.length === 0) return null;
  return (
    <ul aria-label="Filters" className="flex shrink-0 flex-wrap gap-1.5">
      {filters.map((filter) => (
        <li key={describeFilter(filter)} className="flex max-w-full items-center rounded-lg bg-well pl-2.5">
          <span className="truncate">{describeFilter(filter)}</span>
          <IconButton icon={X} label="Remove this filter" onClick={() => onRemove(filter)} />
        </li>
      ))}
    </ul>
  );
}
