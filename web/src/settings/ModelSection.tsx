import { useQuery } from "@tanstack/react-query";
import { api, call } from "../api/client";
import { statusQuery } from "../api/queries";
import { queryClient } from "../api/queryClient";
import { ModelChooser } from "../model/ModelDialog";
import { ConfirmButton } from "../ui/ConfirmButton";
import { Loading } from "../ui/Spinner";
import { toast } from "../ui/toast";

async function forget() {
  queryClient.setQueryData(statusQuery.queryKey, await call(api.DELETE("/api/v1/model")));
}

export function ModelSection() {
  const status = useQuery(statusQuery).data;
  if (!status) return <Loading>Loading…</Loading>;
  const { model } = status;
  return (
    <>
      {model && (
        <div className="flex items-center gap-3 rounded-xl bg-accent-soft p-3">
          <p className="min-w-0 flex-1 wrap-anywhere">
            <span className="font-semibold">{model.name}</span> is in use{model.has_key && ", with a key"}.
          </p>
          <ConfirmButton
            small
            question={{
              title: `Forget ${model.name}?`,
              description: model.from_config
                ? "No prompt can be sent until a model is connected, or the server restarts and sets this one again."
                : `${model.has_key ? "Its key is deleted from this server, and can't be brought back. " : ""}No prompt can be sent until a model is connected.`,
              action: "Forget",
              onConfirm: forget,
            }}
          >
            {model.has_key ? "Forget model and key" : "Forget it"}
          </ConfirmButton>
        </div>
      )}
      <ModelChooser onSaved={() => toast({ tone: "info", title: "The model answered, and is saved." })} />
    </>
  );
}
