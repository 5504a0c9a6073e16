import type { Access } from "../api/types";
import { Members } from "../people/Members";
import { useMe } from "../people/me";
import { SignInFirst } from "../people/SignInFirst";
import { Dialog } from "../ui/Dialog";
import { Section } from "../ui/Section";
import { ShareLinks } from "./ShareLinks";

interface Props {
  appId: string;
  access: Access;
  onClose(): void;
}

export default function ShareDialog({ appId, access, onClose }: Props) {
  const isAnonymous = useMe().role === "guest";
  return (
    <Dialog
      title={access === "view" ? "Who has access" : "Share"}
      description={access === "own" ? "An app is private until you share it." : "Only its maker can add people."}
      onClose={onClose}
    >
      {isAnonymous ? (
        <SignInFirst to="share this app" />
      ) : (
        <Section
          title="People"
          hint="Viewers can look at the app, and read its chat, history and code. Editors can also enter data, build, publish and get at its secrets."
        >
          <Members appId={appId} isMaker={access === "own"} />
        </Section>
      )}
      {!isAnonymous && access !== "view" && (
        <Section
          title="Links to the preview"
          hint="Whoever has a link can use the app as it is now, change its data and read its code, until you revoke it."
        >
          <ShareLinks appId={appId} />
        </Section>
      )}
    </Dialog>
  );
}
