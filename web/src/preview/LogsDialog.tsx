import { useQuery } from "@tanstack/react-query";
import { logsQuery } from "../api/queries";
import { Problem } from "../ui/Callout";
import { Dialog } from "../ui/Dialog";
import { Output } from "../ui/Output";
import { Waiting } from "../ui/Spinner";
import { useWorkspace } from "../workspace/context";

export function LogsDialog({ onClose }: { onClose(): void }) {
  const { data, error } = useQuery(logsQuery(useWorkspace().app.id));
  return (
    <Dialog wide title="Server log" description="The latest output of the app's dev server." onClose={onClose}>
      <Problem>{error?.message}</Problem>
      {data ? (
        <Output
          tail
          className="max-h-[60dvh]"
          text={data.log || "Nothing yet. The log fills while the app is awake."}
        />
      ) : (
        !error && <Waiting>Reading the log…</Waiting>
      )}
    </Dialog>
  );
}
