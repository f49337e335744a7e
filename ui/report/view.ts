// All that the reader has chosen lives in the address, so that any view can be linked to and Back works.
import { useLayoutEffect, useState } from "preact/hooks";

export const NO_FILTERS = { search: "", only: "", signature: "", parting: "", group: "", under: "" };
export const NO_TRIAL = { task: "", trial: "", condition: "" };
const BLANK = { run: "", ...NO_TRIAL, ...NO_FILTERS, order: "", beside: "" };

/** An empty text stands for the default. */
export type View = Readonly<typeof BLANK>;

const currentView = () => viewAt(location.hash);

export function viewAt(link: string): View {
  const given = new URLSearchParams(link.slice(1));
  return { ...BLANK, ...Object.fromEntries([...given].filter(([name]) => Object.hasOwn(BLANK, name))) };
}

export function linkTo(view: View, changes: Partial<View>): string {
  return `#${new URLSearchParams(Object.entries({ ...view, ...changes }).filter(([, value]) => value !== ""))}`;
}

/** Changes the view, and adds no step to the history. */
export function show(changes: Partial<View>): void {
  history.replaceState(null, "", linkTo(currentView(), changes));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** Narrows the grid to these filters alone, and brings it on screen. */
export function showInGrid(filters: Partial<typeof NO_FILTERS>): void {
  show({ ...NO_FILTERS, ...filters });
  document.getElementById("trials")?.focus({ preventScroll: true });
  requestAnimationFrame(() => document.getElementById("trials")?.scrollIntoView());
}

export const useView = () => useAddress(currentView);

/** What `read` finds in the address, kept up to date. */
export function useAddress<Value>(read: () => Value): Value {
  const [value, setValue] = useState(read);
  useLayoutEffect(() => {
    const update = () => setValue(read());
    addEventListener("hashchange", update);
    return () => removeEventListener("hashchange", update);
  }, [read]);
  return value;
}
