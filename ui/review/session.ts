// The reviewer's key. It is kept in no cookie, and ends with the last tab that has it.
const [KEY, FROM_LINK] = ["endstate-reviewer-key", "endstate-key-from-link"];
const tabs = new BroadcastChannel(KEY);

export const storedKey = () => sessionStorage.getItem(KEY);
export const cameByLink = () => sessionStorage.getItem(FROM_LINK) === "true";
export const forgetKey = () => sessionStorage.removeItem(KEY);

/** Takes a key, or a whole sign-in link. */
export function keepKey(given: string): void {
  const linked = new URLSearchParams(given.trim().split("#")[1]).get("key");
  sessionStorage.setItem(KEY, encodeURIComponent(linked ?? given.trim()));
  sessionStorage.setItem(FROM_LINK, String(linked !== null));
}

/** Moves a sign-in link's key out of the address bar. Says whether there was one. */
export function takeKeyFromLink(): boolean {
  const rest = new URLSearchParams(location.hash.slice(1));
  if (!rest.has("key")) return false;
  keepKey(location.hash);
  rest.delete("key");
  history.replaceState(null, "", rest.size > 0 ? `#${rest}` : location.pathname);
  return true;
}

export function signOutEverywhere(): void {
  sessionStorage.clear();
  tabs.postMessage({ signOut: true });
}

/** A receipt's link opens in a new tab, which asks the others for the key. */
export function shareKey(onChange: () => void): void {
  tabs.onmessage = ({ data }: MessageEvent<{ wanted?: true; key?: string; signOut?: true }>) => {
    const key = storedKey();
    if (data.wanted) return key && tabs.postMessage({ key });
    if (data.signOut) sessionStorage.clear();
    else if (data.key && !key) sessionStorage.setItem(KEY, data.key);
    onChange();
  };
  if (!storedKey()) tabs.postMessage({ wanted: true });
}
