import { CircleAlert, Moon, RotateCw } from "lucide-react";
import { useState } from "react";
import { Cover } from "../../preview/Cover";
import { APP_PERMISSIONS } from "../../preview/permissions";
import { Button } from "../../ui/Button";
import { Message } from "../../ui/Message";
import { Output } from "../../ui/Output";
import { Loading } from "../../ui/Spinner";
import type { VersionRef } from "../timeline";
import { useVersionRun } from "./useVersionRun";

interface Props {
  appId: string;
  version: VersionRef;
  onRestart(): void;
}

/** The preview of a version in an iframe, or the reason why it is not running. */
export function VersionRunFrame({ appId, version: { sha, number }, onRestart }: Props) {
  const { run, ended, error } = useVersionRun(appId, sha);
  const [loaded, setLoaded] = useState(false);
  const again = (
    <Button icon={RotateCw} onClick={onRestart}>
      Run it again
    </Button>
  );

  const failure = run?.preview.status === "failed" ? run.preview : error && { message: error.message, log: "" };
  if (failure) {
    return (
      <Cover>
        <CircleAlert className="size-8 text-danger" />
        <div role="alert" className="space-y-1 wrap-anywhere">
          <p className="text-base font-semibold">Version {number} did not start</p>
          <p>
            <Message text={failure.message} />
          </p>
        </div>
        {failure.log && <Output tail text={failure.log} className="max-h-48 w-full border" />}
        {again}
      </Cover>
    );
  }
  if (ended) {
    return (
      <Cover>
        <Moon className="size-8 text-muted" />
        <p role="status">This copy is no longer running.</p>
        {again}
      </Cover>
    );
  }
  return (
    <>
      {run && (
        <iframe
          title={`Version ${number}`}
          src={run.preview_url}
          {...APP_PERMISSIONS}
          onLoad={() => setLoaded(true)}
          className="size-full bg-white"
        />
      )}
      {!loaded && (
        <Cover>
          <Loading>
            {run?.preview.status === "installing" ? "Installing its packages…" : `Starting version ${number}…`}
          </Loading>
        </Cover>
      )}
    </>
  );
}
