import { useMutation, useQuery } from "@tanstack/react-query";
import { api, call } from "../api/client";
import { queryClient, statusQuery } from "../api/queries";
import { ModelChooser } from "../model/ModelDialog";
import { Button } from "../ui/Button";
import { Waiting } from "../ui/Spinner";
import { toast } from "../ui/toast";

export function ModelSection() {
  const status = useQuery(statusQuery).data;
  const forget = useMutation({
    mutationFn: () => call(api.DELETE("/api/v1/model")),
    onSuccess: (status) => queryClient.setQueryData(statusQuery.queryKey, status),
  });
  if (!status) return <Waiting>Loading…</Waiting>;
  const { model } = status;
  return (
    <>
      {model && (
        <div className="flex items-center gap-3 rounded-xl bg-accent-soft p-3">
          <p className="min-w-0 flex-1 wrap-anywhere">
            <span className="font-semibold">{model.name}</span> is in use{model.has_key && ", with a key"}.
          </p>
          <Button small busy={forget.isPending} onClick={() => forget.mutate()}>
            {model.has_key ? "Forget model and key" : "Forget it"}
          </Button>
        </div>
      )}
      <ModelChooser onSaved={() => toast({ tone: "info", title: "The model answered, and is saved." })} />
    </>
  );
}
