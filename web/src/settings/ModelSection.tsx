import { ModelChooser } from "../model/ModelDialog";
import { toast } from "../ui/toast";

export function ModelSection() {
  return <ModelChooser onSaved={() => toast({ tone: "info", title: "The model answered, and is saved." })} />;
}
