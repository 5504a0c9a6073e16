import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { Inbox } from "lucide-react";
import { Link } from "wouter";
import { useMe } from "../../people/me";
import { Badge } from "../../ui/Badge";
import { Button } from "../../ui/Button";
import { Callout, ErrorCallout } from "../../ui/Callout";
import { Disclosure } from "../../ui/Disclosure";
import { Empty } from "../../ui/Empty";
import { TimeAgo } from "../../ui/TimeAgo";
import { useWorkspace } from "../../workspace/context";
import { NeedsEmail } from "./NeedsEmail";
import { carrierQuery, type Mail, mailBodyQuery, outboxQuery } from "./queries";

const statuses: Record<Mail["status"], { label: string; why?: string }> = {
  kept: { label: "Not sent", why: "No carrier was set, or it was addressed to an example domain such as example.com." },
  held: { label: "Held", why: "It came while the app was being checked or only talked about, so it was not sent." },
  unconfirmed: { label: "Unconfirmed", why: "The carrier has not said whether it took this." },
  sent: { label: "Sent" },
  failed: { label: "Failed" },
};

export function OutboxPanel() {
  return <NeedsEmail>{() => <Outbox />}</NeedsEmail>;
}

function Outbox() {
  const outbox = useInfiniteQuery(outboxQuery(useWorkspace().app.id));
  const { role } = useMe();
  const carrier = useQuery(carrierQuery).data?.carrier;
  const mails = outbox.data?.pages.flatMap((page) => page.mails);
  if (!mails) return <ErrorCallout>{outbox.error?.message}</ErrorCallout>;
  return (
    <>
      {carrier === "outbox" && (
        <Callout tone="info">
          Mail stays here and reaches nobody until{" "}
          {role === "owner" ? (
            <Link href="/settings/email" className="font-medium underline">
              you choose a carrier
            </Link>
          ) : role === "guest" ? (
            "you sign in"
          ) : (
            "the server's owner chooses a carrier"
          )}
          .
        </Callout>
      )}
      {mails.length === 0 ? (
        <Empty icon={Inbox} title="No mail yet">
          Each email that the app writes appears here.
        </Empty>
      ) : (
        <ul aria-label="Outbox" className="divide-y rounded-xl border">
          {mails.map((mail) => (
            <li key={mail.id}>
              <Disclosure className="px-3 py-2" summary={<Heading mail={mail} />}>
                <Body mail={mail} />
              </Disclosure>
            </li>
          ))}
        </ul>
      )}
      {outbox.hasNextPage && (
        <Button className="w-full" busy={outbox.isFetchingNextPage} onClick={() => outbox.fetchNextPage()}>
          Show earlier mail
        </Button>
      )}
    </>
  );
}

function Heading({ mail: { subject, to, at, status, delivered } }: { mail: Mail }) {
  const inPart = status === "sent" && delivered < to.length;
  return (
    <>
      <span className="min-w-0 flex-1">
        <span className="block truncate font-medium">{subject}</span>
        <span className="block truncate text-xs text-muted">
          <TimeAgo time={at} /> · {to[0]}
          {to.length > 1 && ` and ${to.length - 1} more`}
        </span>
      </span>
      <Badge accent={status === "sent"}>{inPart ? `${delivered} of ${to.length} sent` : statuses[status].label}</Badge>
    </>
  );
}

function Body({ mail }: { mail: Mail }) {
  const { id } = useWorkspace().app;
  const { data: body, error } = useQuery(mailBodyQuery(id, mail.id));
  const { why } = statuses[mail.status];
  return (
    <div className="space-y-2 px-3 pb-3 wrap-anywhere">
      <p className="line-clamp-4 text-xs text-muted">
        To {mail.to.join(", ")}
        {body?.reply_to && `. Replies go to ${body.reply_to}`}
      </p>
      {why && <Callout tone="info">{why}</Callout>}
      <ErrorCallout>{mail.error ?? error?.message}</ErrorCallout>
      {body?.html ? (
        <iframe
          title="The email"
          src={`/api/v1/apps/${id}/outbox/${mail.id}/html`}
          sandbox="allow-popups allow-popups-to-escape-sandbox"
          className="h-80 w-full rounded-lg border bg-[white] scheme-light"
        />
      ) : (
        body && <p className="rounded-lg bg-well p-3 whitespace-pre-wrap">{body.text}</p>
      )}
    </div>
  );
}
