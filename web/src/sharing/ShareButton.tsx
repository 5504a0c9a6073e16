import { useQuery } from "@tanstack/react-query";
import { Share2 } from "lucide-react";
import { lazy, useState } from "react";
import { useMe } from "../people/me";
import { peopleQuery } from "../people/queries";
import { Button } from "../ui/Button";
import { LazyOverlay } from "../ui/Lazy";
import { useWorkspace } from "../workspace/context";

const ShareDialog = lazy(() => import("./ShareDialog"));

/** Shown only if there is somebody to share with, and the screen is wide enough. The app's menu always has Share. */
export function ShareButton() {
  const { app, access } = useWorkspace();
  const { data: people = [] } = useQuery({ ...peopleQuery, enabled: useMe().role !== "guest" });
  const [open, setOpen] = useState(false);
  if (people.length < 2) return null;
  return (
    <>
      <Button look="ghost" icon={Share2} title="Share" className="px-2! max-sm:hidden" onClick={() => setOpen(true)}>
        <span className="lg:max-xl:sr-only">Share</span>
      </Button>
      <LazyOverlay>{open && <ShareDialog appId={app.id} access={access} onClose={() => setOpen(false)} />}</LazyOverlay>
    </>
  );
}
