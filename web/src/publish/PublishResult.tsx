import { hasCode } from "../api/client";
import { FixButton } from "../chat/FixButton";
import { fixPrompt } from "../preview/fault";
import { Button } from "../ui/Button";
import { Callout } from "../ui/Callout";
import { Message } from "../ui/Message";
import { Output } from "../ui/Output";
import { activateReleaseProps } from "./PublishForm";
import type { Site, SiteActions } from "./site";

interface Props {
  site: Site;
  actions: SiteActions;
  onFixing(): void;
}

/** Shows how the latest action on the site ended. */
export function PublishResult({ site, actions: { error, notes, action }, onFixing }: Props) {
  if (!error) {
    return notes.map((note) => (
      <Callout key={note} tone="info">
        <span className="whitespace-pre-line">
          <Message text={note} />
        </span>
      </Callout>
    ));
  }
  const [reason = "", ...details] = error.message.split("\n");
  // When a publish asks about the data, its release is built already. So the answer only activates that release.
  const built = action?.kind === "publish" ? site.releases.find(({ sha }) => sha === action.body.sha) : undefined;
  const number = action?.kind === "activate" ? action.number : built?.number;
  // The agent works on head, so it can't mend an earlier release.
  const fix = action?.kind === "publish" && (
    <FixButton
      small
      prompt={fixPrompt({ message: `publishing failed. ${reason}`, trace: details.join("\n") })}
      onSent={onFixing}
    />
  );
  if (!hasCode(error, "data_choice_needed") || !number) {
    return (
      <Callout tone="danger" role="alert">
        <p>
          <Message text={reason} />
        </p>
        {hasCode(error, "publish_failed") && fix}
        {details.length > 0 && <Output text={details.join("\n")} />}
      </Callout>
    );
  }
  const canRestore = error.choices?.restore;
  return (
    <Callout tone="warn" role="alert">
      <p>{reason}</p>
      <ul className="list-disc pl-4">
        {details.map((detail) => (
          <li key={detail}>{detail}</li>
        ))}
      </ul>
      {canRestore && (
        <p>Restoring takes newer rows out of the live app. They are kept in a snapshot, in the Data tab.</p>
      )}
      <div className="flex flex-wrap gap-2">
        {fix}
        {canRestore && (
          <Button small {...activateReleaseProps(number, "restore")}>
            Restore the data
          </Button>
        )}
        {error.choices?.keep && (
          <Button small {...activateReleaseProps(number, "keep")}>
            Keep the data and go live anyway
          </Button>
        )}
      </div>
    </Callout>
  );
}
