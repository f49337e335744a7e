// What is on the screen is in the address, so a reload, the back button and a link all lead to it.
import { useAddress } from "../report/view.ts";

export const VIEWS = { queue: "Review queue", outbox: "Outbox", history: "History" };

export interface Route {
  readonly view: keyof typeof VIEWS;
  readonly draft?: string;
}

export const linkTo = ({ view, draft }: Route) => `#${new URLSearchParams({ view, ...(draft && { draft }) })}`;

export function go(route: Route): void {
  location.hash = linkTo(route);
}

function currentRoute(): Route {
  const fields = new URLSearchParams(location.hash.slice(1));
  const view = fields.get("view");
  return { view: view === "outbox" || view === "history" ? view : "queue", draft: fields.get("draft") ?? undefined };
}

export const useRoute = () => useAddress(currentRoute);
