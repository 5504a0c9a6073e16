import { useQuery } from "@tanstack/react-query";
import { ScrollText } from "lucide-react";
import { use } from "react";
import { logsQuery } from "../api/queries";
import { ErrorCallout } from "../ui/Callout";
import { Empty } from "../ui/Empty";
import { Output } from "../ui/Output";
import { useWorkspace } from "../workspace/context";
import { PanelShownContext } from "../workspace/panel";

export function PublishedLogPanel() {
  const { data, error } = useQuery({ ...logsQuery(useWorkspace().app.id), enabled: use(PanelShownContext) });
  if (!data) return <ErrorCallout>{error?.message}</ErrorCallout>;
  if (data.log) return <Output text={data.log} />;
  return (
    <Empty icon={ScrollText} title="Nothing in the log">
      The published server is asleep, or has printed nothing since it last started. A visit wakes it.
    </Empty>
  );
}
