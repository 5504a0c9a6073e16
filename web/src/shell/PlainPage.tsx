import type { ReactNode } from "react";
import { Link } from "wouter";
import { LogoMark } from "../ui/Logo";
import { Message } from "../ui/Message";

interface Props {
  title: string;
  message: ReactNode;
}

/** A page that is one card, with a title and a message. */
export function PlainPage({ title, message, children }: Props & { children: ReactNode }) {
  return (
    <main className="dotted grid min-h-dvh place-items-center p-4">
      <div className="w-full max-w-md space-y-4 rounded-2xl border bg-card p-7 shadow-card">
        <LogoMark className="size-10" />
        <div className="space-y-1">
          <h1 className="text-lg font-semibold tracking-tight">{title}</h1>
          <p className="text-muted wrap-anywhere">
            {typeof message === "string" ? <Message text={message} /> : message}
          </p>
        </div>
        {children}
      </div>
    </main>
  );
}

export function ErrorPage(props: Props) {
  return (
    <PlainPage {...props}>
      <Link href="/" className="link">
        Go to your apps
      </Link>
    </PlainPage>
  );
}
