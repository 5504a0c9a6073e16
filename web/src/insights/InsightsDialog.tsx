import { Dialog } from "../ui/Dialog";
import { Errors } from "./Errors";
import { Visits } from "./Visits";

export default function InsightsDialog({ onClose }: { onClose(): void }) {
  return (
    <Dialog
      wide
      title="Visits and errors"
      description="How the published app is doing. Counting sets no cookie and keeps no visitor's address."
      onClose={onClose}
    >
      <Errors onFix={onClose} />
      <Visits />
    </Dialog>
  );
}
