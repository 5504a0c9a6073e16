interface Props<T> {
  name: string;
  options: T[];
  value: T;
  unit?: string;
  onChange: (value: T) => void;
}

export function Choice<T extends string | number>({ name, options, value, unit, onChange }: Props<T>) {
  return (
    <fieldset className="flex rounded-full border bg-surface p-1 backdrop-blur-md">
      <legend className="sr-only">{name}</legend>
      {options.map((option) => (
        <label
          key={option}
          className="relative grid h-11 flex-1 place-items-center rounded-full text-sm font-medium whitespace-nowrap text-muted outline-accent transition hover:text-ink has-checked:bg-raised has-checked:text-ink has-checked:shadow-sm has-focus-visible:outline-2 sm:px-4"
        >
          <input
            type="radio"
            name={name}
            checked={option === value}
            onChange={() => onChange(option)}
            className="absolute inset-0 cursor-pointer appearance-none outline-none"
          />
          {option} {unit}
        </label>
      ))}
    </fieldset>
  );
}
