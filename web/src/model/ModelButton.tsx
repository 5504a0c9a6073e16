import { useQuery } from "@tanstack/react-query";
import { Cpu, KeyRound } from "lucide-react";
import { use } from "react";
import { statusQuery } from "../api/queries";
import { MeContext } from "../people/me";
import { Button, IconButton } from "../ui/Button";
import { chooseModel } from "./ensureModel";

export function ModelButton() {
  const me = use(MeContext);
  const status = useQuery({ ...statusQuery, enabled: me !== null }).data;
  if (!status) return null;
  if (me?.role !== "owner") {
    return <span className="truncate px-2 text-xs text-muted">{status.model?.name ?? "No model yet"}</span>;
  }
  if (!status.model) {
    return (
      <Button small look="ghost" icon={KeyRound} className="min-w-0 shrink!" onClick={() => chooseModel()}>
        <span className="truncate">Connect a model</span>
      </Button>
    );
  }
  return (
    <>
      <IconButton icon={Cpu} label="Change model" onClick={() => chooseModel()} />
      <span className="truncate pr-2 text-xs text-muted">{status.model.name}</span>
    </>
  );
}
