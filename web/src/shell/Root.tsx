import { lazy, use, useEffect } from "react";
import { ErrorBoundary } from "react-error-boundary";
import { Route, Switch, useRoute } from "wouter";
import { connection } from "../api/client";
import { followChanges } from "../api/streams";
import { Home } from "../home/Home";
import { useStore } from "../lib/store";
import { ModelDialog } from "../model/ModelDialog";
import { MeContext } from "../people/me";
import { SignInGate } from "../people/SignInGate";
import { Button } from "../ui/Button";
import { Lazy } from "../ui/Lazy";
import { Loading } from "../ui/Spinner";
import { Toasts } from "../ui/Toasts";
import { toast } from "../ui/toast";
import { AppPage } from "../workspace/AppPage";
import { ErrorPage, PlainPage } from "./PlainPage";

const SettingsPage = lazy(() => import("../settings/SettingsPage"));

export function Root() {
  return (
    <ErrorBoundary fallback={<Crashed />}>
      <SignInGate>
        <Pages />
      </SignInGate>
    </ErrorBoundary>
  );
}

function Pages() {
  const server = useStore(connection);
  const isSignedIn = use(MeContext) !== null;
  // An app's page has a stream of its own, which carries the changes too.
  const [isAppPage] = useRoute("/apps/:id");
  useEffect(() => (isSignedIn && !isAppPage ? followChanges() : undefined), [isSignedIn, isAppPage]);

  useEffect(() => {
    if (server !== "down") return;
    return () => {
      if (connection.get() === "up") toast({ tone: "info", title: "Connected again." });
    };
  }, [server]);

  return (
    <>
      <div className="flex h-dvh flex-col">
        {server === "down" && (
          <Loading className="justify-center border-b bg-warn-soft px-4 py-1.5">
            Connection lost. Reconnecting… What you typed is kept.
          </Loading>
        )}
        <Switch>
          <Route path="/" component={Home} />
          <Route path="/apps/:id">{({ id }) => <AppPage key={id} id={id} />}</Route>
          <Route path="/settings/:slug?">
            {({ slug }) => (
              <Lazy>
                <SettingsPage slug={slug} />
              </Lazy>
            )}
          </Route>
          <Route>
            <ErrorPage title="There is no such page" message="Check the address, or pick one of your apps." />
          </Route>
        </Switch>
        <Toasts />
      </div>
      <ModelDialog />
    </>
  );
}

function Crashed() {
  return (
    <PlainPage title="This page hit a problem" message="Your apps and their history are safe on the server.">
      <Button look="primary" onClick={() => location.reload()}>
        Reload the page
      </Button>
    </PlainPage>
  );
}
