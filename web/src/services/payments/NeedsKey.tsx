import { useQuery } from "@tanstack/react-query";
import { Callout } from "../../ui/Callout";
import { secretsQuery } from "../secrets/queries";

export function NeedsKey({ publishedCopy }: { publishedCopy: string }) {
  const { data } = useQuery(secretsQuery(publishedCopy));
  if (!data || data.secrets.some(({ name }) => name === "STRIPE_SECRET_KEY")) return null;
  return (
    <Callout tone="warn">
      Visitors can't pay yet. To connect Stripe, open the Data tab and choose Live data, then Payments.
    </Callout>
  );
}
