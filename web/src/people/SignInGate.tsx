import { useQuery } from "@tanstack/react-query";
import { lazy, type ReactNode, useEffect } from "react";
import { useLocation } from "wouter";
import { connection } from "../api/client";
import { useStore } from "../lib/store";
import { Lazy } from "../ui/Lazy";
import { Pending } from "../ui/Pending";
import { linkToken } from "./link";
import { MeContext } from "./me";
import { lastUser, meQuery, signInMethodsQuery } from "./session";

const SignInPage = lazy(() => import("./SignInPage"));
const LinkPage = lazy(() => import("./LinkPage"));
const JoinPage = lazy(() => import("./JoinPage"));

/** Shows `children` to a signed-in user or an allowed visitor, and a sign-in page to everybody else. */
export function SignInGate({ children }: { children: ReactNode }) {
  const [path] = useLocation();
  const token = useStore(linkToken);
  const isFirstVisit = useStore(lastUser) === "";
  const isDown = useStore(connection) === "down";
  // Polled only while the server is down, when there is no stream that could say that it is back.
  const { data: me, error, refetch } = useQuery({ ...meQuery, refetchInterval: isDown && 1_000 });
  const methods = useQuery({ ...signInMethodsQuery, enabled: me === null });
  // Another tab has signed in or out.
  useEffect(() => {
    const check = ({ key }: StorageEvent) => key === lastUser.key && refetch();
    addEventListener("storage", check);
    return () => removeEventListener("storage", check);
  }, [refetch]);

  if (me === undefined || (me === null && !methods.isFetched)) {
    return (
      <div className="grid h-dvh place-items-center p-4">
        <Pending error={error} />
      </div>
    );
  }

  function signInPage() {
    if (path === "/join") return <JoinPage />;
    if (token !== null) return me ? <LinkPage token={token} /> : <SignInPage />;
    const isVisiting = methods.data?.guests && isFirstVisit && path === "/";
    return path === "/sign-in" || !(me || isVisiting) ? <SignInPage /> : null;
  }
  const page = signInPage();
  return <MeContext value={me}>{page ? <Lazy quiet>{page}</Lazy> : children}</MeContext>;
}
