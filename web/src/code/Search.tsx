import { useQuery } from "@tanstack/react-query";
import { CaseSensitive, Regex } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { count } from "../lib/format";
import { IconButton } from "../ui/Button";
import { ErrorCallout } from "../ui/Callout";
import { Loading } from "../ui/Spinner";
import { useWorkspace } from "../workspace/context";
import { type Match, searchQuery } from "./api";
import type { Target } from "./useOpenFiles";

const TYPING_PAUSE_MS = 200;
/** How much of the text before a match is shown. More could push the match itself out of sight. */
const LEAD_CHARS = 14;

interface Props {
  enabled: boolean;
  onOpen(target: Target): void;
  /** Shown while nothing is searched for. */
  children: ReactNode;
}

export function Search({ enabled, onOpen, children }: Props) {
  const { id } = useWorkspace().app;
  const [typed, setTyped] = useState("");
  const [query, setQuery] = useState({ q: "", regex: false, match_case: false });
  useEffect(() => {
    const timer = setTimeout(() => setQuery((old) => ({ ...old, q: typed })), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const { data, error } = useQuery({ ...searchQuery(id, query), enabled: enabled && query.q !== "" });
  const toggle = (option: "regex" | "match_case") => ({
    "aria-pressed": query[option],
    onClick: () => setQuery({ ...query, [option]: !query[option] }),
  });

  return (
    <>
      <div className="flex h-11 shrink-0 items-center gap-0.5 border-b px-1.5">
        <input
          type="search"
          aria-label="Search in files"
          placeholder="Search in files"
          value={typed}
          maxLength={500}
          autoCapitalize="off"
          spellCheck={false}
          onChange={({ target }) => setTyped(target.value)}
          className="h-8 min-w-0 flex-1 rounded-lg bg-transparent px-2 text-base -outline-offset-2 sm:text-sm"
        />
        {typed && <IconButton icon={CaseSensitive} label="Match case" {...toggle("match_case")} />}
        {typed && <IconButton icon={Regex} label="Regular expression" {...toggle("regex")} />}
      </div>
      {typed ? (
        <div className="min-h-0 flex-1 overflow-y-auto p-1.5 text-xs">
          <ErrorCallout>{error?.message}</ErrorCallout>
          {!data && !error && <Loading className="p-2">Searching…</Loading>}
          {data && (
            <p role="status" className="px-2 py-1 text-muted">
              {data.truncated ? "The first " : ""}
              {count(data.matches.length, "result")}. Lockfiles and ignored files are left out.
            </p>
          )}
          <ul aria-label="Search results">
            {data?.matches.map((match, index, all) => (
              <li key={`${match.url_path}:${match.line}`}>
                {match.line && all[index - 1]?.url_path !== match.url_path && (
                  <p className="mt-1.5 px-2 py-1 font-medium wrap-anywhere">{match.path}</p>
                )}
                <Result match={match} onOpen={onOpen} />
              </li>
            ))}
          </ul>
        </div>
      ) : (
        children
      )}
    </>
  );
}

function Result({ match, onOpen }: { match: Match; onOpen(target: Target): void }) {
  const { url_path: path, line, before, text, after } = match;
  const lead = line && before.length > LEAD_CHARS ? `…${before.slice(-LEAD_CHARS)}` : before;
  return (
    <a
      href={`#${path}`}
      onClick={(event) => {
        event.preventDefault();
        onOpen({ path, line, text });
      }}
      className="flex gap-2 rounded-lg px-2 py-1 -outline-offset-2 hover:bg-well pointer-coarse:py-2"
    >
      {line && <span className="min-w-5 shrink-0 text-right text-muted">{line}</span>}
      <span className={line ? "truncate font-mono" : "font-medium wrap-anywhere"}>
        {lead}
        <mark className="rounded-xs bg-warn-soft font-semibold text-warn">{text}</mark>
        {after}
      </span>
    </a>
  );
}
