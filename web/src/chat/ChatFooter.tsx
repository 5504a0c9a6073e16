import { useMutation } from "@tanstack/react-query";
import { MessageSquarePlus } from "lucide-react";
import { AgentPicker } from "../model/AgentPicker";
import { Button } from "../ui/Button";
import { UsageButton } from "../usage/UsageButton";
import { useWorkspace } from "../workspace/context";
import { startConversation } from "./turns";

/** Who answers, what that has cost, and a fresh start. */
export function ChatFooter({ remembers }: { remembers: boolean }) {
  const { app } = useWorkspace();
  const forget = useMutation({ mutationFn: () => startConversation(app.id) });
  return (
    <div className="@container -mt-1 -mb-2 flex items-center">
      <AgentPicker />
      <span className="flex-1" />
      <UsageButton />
      <Button
        small
        look="ghost"
        icon={MessageSquarePlus}
        title="The agent forgets the chat so far. The app and its history stay."
        disabled={!remembers || Boolean(app.running_turn)}
        busy={forget.isPending}
        onClick={() => forget.mutate()}
      >
        <span className="@max-[21rem]:sr-only">New conversation</span>
      </Button>
    </div>
  );
}
