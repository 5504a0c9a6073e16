import { useMutation } from "@tanstack/react-query";
import { Undo2 } from "lucide-react";
import { useState } from "react";
import { restoreSnapshots } from "../../data/restore";
import { Button } from "../../ui/Button";
import { useWorkspace } from "../../workspace/context";

interface Props {
  snapshot: number;
  /** What the snapshot was taken before, such as "this SQL". */
  change: string;
  onDone(): void;
}

/** Offers to restore the snapshot that was taken before the maker changed the database. */
export function PutBack({ snapshot, change, onDone }: Props) {
  const { app } = useWorkspace();
  // A change made during a turn belongs to the version that the turn ends at.
  const [head, setHead] = useState<string>();
  if (head === undefined && !app.running_turn) setHead(app.head);
  const restore = useMutation({
    scope: { id: app.id },
    mutationFn: () => restoreSnapshots(app.id, [snapshot]),
    onSuccess: onDone,
  });
  // After a move, the code may not fit this snapshot. The maker can still choose it under Snapshots.
  if (head && app.head !== head) return <p className="text-xs text-muted">The data from before is under Snapshots.</p>;
  return (
    <>
      <Button
        small
        icon={Undo2}
        busy={restore.isPending}
        disabled={Boolean(app.running_turn)}
        onClick={() => restore.mutate()}
      >
        Put it back
      </Button>
      <p className="text-xs text-muted">
        {app.running_turn
          ? "You can put it back once the agent has finished."
          : `That returns the whole database to just before ${change}.`}
      </p>
    </>
  );
}
