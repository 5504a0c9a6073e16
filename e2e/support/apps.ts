import { type Reply, say, tool, write } from "./model";

export const APP = "src/App.tsx";

/** An app with a count that lives only in memory, and a note that lives in localStorage. */
export function appTitled(title: string): string {
  return `import { useState } from "react";

export default function App() {
  const [count, setCount] = useState(0);
  return (
    <main className="space-y-4 p-8">
      <h1 className="text-3xl font-bold">${title}</h1>
      <button type="button" onClick={() => setCount(count + 1)}>Count {count}</button>
      <input
        aria-label="Note"
        className="block border"
        defaultValue={localStorage.getItem("note") ?? ""}
        onChange={(event) => localStorage.setItem("note", event.target.value)}
      />
    </main>
  );
}
`;
}

/** The agent must have read a file before it may replace it. */
export function rewrite(path: string, content: string): Reply[] {
  return [{ parts: [tool("read_file", { path })] }, { parts: [write(path, content)] }];
}

/** A whole turn. */
export function build(title: string): Reply[] {
  return [...rewrite(APP, appTitled(title)), say(`${title} is ready.`)];
}
