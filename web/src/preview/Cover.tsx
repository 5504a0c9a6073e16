import type { ReactNode } from "react";

/** Lies over an app's frame while the app is starting, or if it is not running. */
export function Cover({ children }: { children: ReactNode }) {
  return (
    <div className="dotted absolute inset-0 flex overflow-y-auto bg-page p-5">
      <div className="m-auto flex w-full max-w-lg flex-col items-center gap-4 text-center">{children}</div>
    </div>
  );
}
