import { useMutation } from "@tanstack/react-query";
import { Wrench } from "lucide-react";
import { Button } from "../ui/Button";
import { useWorkspace } from "../workspace/context";
import { startTurnWithModel } from "./turns";

interface Props {
  prompt: string;
  label?: string;
  small?: boolean;
  onSent?(): void;
}

/** Sends a fault to the agent, as a turn of its own. */
export function FixButton({ prompt, label = "Have the agent fix it", small, onSent }: Props) {
  const { app } = useWorkspace();
  const fix = useMutation({ mutationFn: () => startTurnWithModel(app.id, { prompt }), onSuccess: onSent });
  return (
    <Button
      look={small ? "outline" : "primary"}
      small={small}
      icon={Wrench}
      busy={fix.isPending}
      disabled={Boolean(app.running_turn)}
      onClick={() => fix.mutate()}
    >
      {label}
    </Button>
  );
}
