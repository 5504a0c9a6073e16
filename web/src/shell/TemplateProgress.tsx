import { useQuery } from "@tanstack/react-query";
import { statusQuery } from "../api/queries";
import { Callout } from "../ui/Callout";
import { Message } from "../ui/Message";
import { Loading } from "../ui/Spinner";

/** Shows the progress, or the failure, of preparing the app template when the server first starts. */
export function TemplateProgress() {
  const template = useQuery(statusQuery).data?.template;
  switch (template?.status) {
    case "preparing":
      return <Loading className="justify-center">Getting ready for your first app: {template.step}</Loading>;
    case "failed":
      return (
        <Callout tone="danger" role="alert">
          <p className="font-medium">The starter app could not be set up</p>
          <p className="max-h-40 overflow-y-auto whitespace-pre-wrap">
            <Message text={template.message} />
          </p>
          <p className="text-muted">It is tried again when you next make an app.</p>
        </Callout>
      );
    default:
      return null;
  }
}
