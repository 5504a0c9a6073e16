import { useQuery } from "@tanstack/react-query";
import { Cpu, KeyRound } from "lucide-react";
import { useId } from "react";
import { statusQuery } from "../api/queries";
import { Button } from "../ui/Button";
import { chooseModel } from "./gate";

export function ModelButton() {
  const status = useQuery(statusQuery).data;
  const nameId = useId();
  if (!status) return null;
  const { model } = status;
  return (
    <Button
      small
      look="ghost"
      icon={model ? Cpu : KeyRound}
      aria-label={model ? "Change model" : undefined}
      aria-describedby={model ? nameId : undefined}
      onClick={() => chooseModel()}
    >
      <span id={nameId} className="max-w-32 truncate">
        {model?.name ?? "Connect a model"}
      </span>
    </Button>
  );
}
