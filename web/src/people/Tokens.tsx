import { useQuery } from "@tanstack/react-query";
import { AppWindow, KeyRound, Plus } from "lucide-react";
import { useState } from "react";
import { api, call } from "../api/client";
import { MAX_NAME_CHARS } from "../api/limits";
import { routeQuery } from "../api/routeQuery";
import type { CreatedToken, Token } from "../api/types";
import { day } from "../lib/format";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { ConfirmDialog } from "../ui/ConfirmDialog";
import { Copyable } from "../ui/Copyable";
import { Field } from "../ui/Field";
import { Form } from "../ui/Form";
import { Pending } from "../ui/Pending";
import { TimeAgo } from "../ui/TimeAgo";
import { forUser } from "./queries";

/** A user's tokens and signed-in browsers, for the user or for the owner. */
export function Tokens({ user }: { user: string }) {
  const [name, setName] = useState("");
  const [made, setMade] = useState<CreatedToken>();
  const [toRevoke, setToRevoke] = useState<Token>();
  const { data, error, refetch } = useQuery(routeQuery("/api/v1/users/{user}/tokens", { path: { user } }));

  async function make() {
    setMade(await call(api.POST("/api/v1/users/{user}/tokens", { ...forUser(user), body: { name } })));
    setName("");
    await refetch();
  }

  async function revoke({ id }: Token) {
    await call(api.DELETE("/api/v1/users/{user}/tokens/{token}", { params: { path: { user, token: id } } }));
    if (made?.id === id) setMade(undefined);
    await refetch();
  }

  return (
    <>
      <Form action="Make a token" look="outline" icon={Plus} layout="row" onSubmit={make}>
        <Field
          label="What is it for?"
          placeholder="A phone"
          maxLength={MAX_NAME_CHARS}
          value={name}
          onValue={setName}
        />
      </Form>
      {made && (
        <div role="status" className="animate-rise space-y-2 rounded-xl border border-accent p-3">
          <p className="font-medium">Copy it now. It is not shown again.</p>
          <p className="text-xs text-muted">The link signs a browser in:</p>
          <Copyable text={made.link} what="link" />
          <p className="text-xs text-muted">The token alone is for git and scripts:</p>
          <Copyable text={made.token} what="token" />
        </div>
      )}
      {!data && <Pending error={error} />}
      <ul aria-label="Tokens" className="divide-y empty:hidden">
        {data?.tokens.map((token) => (
          <TokenRow key={token.id} token={token} isCurrent={token.id === data.current} onRevoke={setToRevoke} />
        ))}
      </ul>
      {toRevoke && (
        <ConfirmDialog
          title={`Revoke “${toRevoke.name}”?`}
          description={
            toRevoke.id === data?.current
              ? "This browser is signed in with it. You will be signed out at once, and need another way in."
              : "Browsers that are signed in with it are signed out at once, and scripts that use it are refused."
          }
          action="Revoke"
          onConfirm={() => revoke(toRevoke)}
          onClose={() => setToRevoke(undefined)}
        />
      )}
    </>
  );
}

function TokenRow({ token, isCurrent, onRevoke }: { token: Token; isCurrent: boolean; onRevoke(token: Token): void }) {
  const { id, kind, name, created_at, used_at, expires_at } = token;
  const Icon = kind === "browser" ? AppWindow : KeyRound;
  return (
    <li className="flex items-center gap-3 py-2">
      <Icon className="text-muted" />
      <div className="min-w-0 flex-1">
        <p className="flex items-center gap-2">
          <span id={id} className="truncate font-medium">
            {name}
          </span>
          {isCurrent && <Badge accent>This browser</Badge>}
        </p>
        <p className="text-xs text-muted">
          Made <TimeAgo time={created_at} /> · {used_at ? ["used ", <TimeAgo key="at" time={used_at} />] : "never used"}
          {expires_at && ` · ends ${day(expires_at)}`}
        </p>
      </div>
      <Button small aria-describedby={id} onClick={() => onRevoke(token)}>
        Revoke
      </Button>
    </li>
  );
}
