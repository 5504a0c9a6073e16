import { useState } from "react";
import { readableAddress } from "./address";

/** Follows the app's navigation, except while the maker types in it. */
export function PathBar({ address, onGo }: { address: string; onGo(typed: string): void }) {
  const [typed, setTyped] = useState<string | null>(null);
  return (
    <form
      className="min-w-0 flex-1"
      onSubmit={(event) => {
        event.preventDefault();
        onGo(typed ?? address);
        setTyped(null);
      }}
    >
      <input
        aria-label="Path"
        inputMode="url"
        enterKeyHint="go"
        autoComplete="off"
        autoCapitalize="off"
        spellCheck={false}
        value={typed ?? readableAddress(address)}
        onChange={({ target }) => setTyped(target.value)}
        onKeyDown={({ key }) => key === "Escape" && setTyped(null)}
        onBlur={() => setTyped(null)}
        className="h-8 w-full truncate rounded-lg bg-well px-3 pointer-coarse:text-base"
      />
    </form>
  );
}
