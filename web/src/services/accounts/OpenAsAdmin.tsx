import { useMutation } from "@tanstack/react-query";
import { ShieldUser } from "lucide-react";
import { Button } from "../../ui/Button";
import { ticketFor } from "./queries";

export function OpenAsAdmin({ publishedCopy, url }: { publishedCopy: string; url: string }) {
  const signIn = useMutation({
    async mutationFn(tab: Window) {
      // The app's page must not be able to steer the builder's.
      tab.opener = null;
      tab.location.href = new URL(await ticketFor(publishedCopy, { as: "admin" }), url).href;
    },
    onError: (_, tab) => tab.close(),
  });
  // Browsers allow a new tab only during the click, so it opens before its address is known.
  function openTab() {
    const tab = window.open();
    if (tab) signIn.mutate(tab);
  }
  return (
    <Button small icon={ShieldUser} busy={signIn.isPending} onClick={openTab}>
      Open as admin
    </Button>
  );
}
