import { type ComponentProps, useState } from "react";
import { hasCode } from "../../../api/client";
import { refresh, refreshDatabase } from "../../../api/refresh";
import { Checkbox } from "../../../ui/Checkbox";
import { Form } from "../../../ui/Form";
import { useWorkspace } from "../../../workspace/context";
import type { Write, Written } from "./requests";

interface Props extends Omit<ComponentProps<typeof Form>, "onSubmit"> {
  write: Write;
  onWritten(written: Written): void;
  /** Someone else has changed or deleted a row that this would have changed. */
  onRowChanged?(): void;
}

/** A form that changes rows. If no snapshot can be taken first, it asks whether to go on without one. */
export function WriteForm({ write, onWritten, onRowChanged, children, ...form }: Props) {
  const { id } = useWorkspace().app;
  const [snapshot, setSnapshot] = useState<"expected" | "impossible" | "waived">("expected");
  async function submit() {
    const written = await write(snapshot === "waived").catch((error) => {
      if (hasCode(error, "conflict")) setSnapshot("impossible");
      if (hasCode(error, "row_changed")) {
        void refreshDatabase(id);
        onRowChanged?.();
      }
      throw error;
    });
    void refresh("snapshots", id);
    await refreshDatabase(id);
    onWritten(written);
  }
  return (
    <Form {...form} onSubmit={submit}>
      {children}
      {snapshot !== "expected" && (
        <Checkbox
          label="Do it anyway, with no snapshot"
          checked={snapshot === "waived"}
          onChange={(isWaived) => setSnapshot(isWaived ? "waived" : "impossible")}
        />
      )}
    </Form>
  );
}
