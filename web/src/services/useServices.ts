import { useQuery } from "@tanstack/react-query";
import { useCanEdit, useWorkspace } from "../workspace/context";
import { servicesQuery } from "./catalog/queries";
import { services } from "./list";
import type { Service } from "./service";

/** The services that the open app shows to this user. */
export function useServices(): Service[] {
  const { data } = useQuery({ ...servicesQuery(useWorkspace().app.id), enabled: useCanEdit() });
  const isAdded = (name: string) => data?.services.some((service) => service.name === name && service.added);
  return services.filter(({ onceAdded }) => !onceAdded || isAdded(onceAdded));
}
