const secrets = new Set<string>();

// Anything shorter is a placeholder such as "x" or "test", and hiding it would garble ordinary words.
const SHORTEST_SECRET = 8;
const PASSWORD_IN_URL = /(\b[a-z][a-z0-9+.-]{1,20}:\/\/[^\s:/@"\\]{0,200}:)[^\s/"\\]{1,500}@/gi;

/** Call this with every key or password that is read, so that `redact` can hide it. */
export function keepSecret(secret: string): string {
  if (secret.length >= SHORTEST_SECRET) secrets.add(secret).add(JSON.stringify(secret).slice(1, -1));
  return secret;
}

/** Hides known secrets, and passwords in URLs. All that goes to a file or a log passes through here. */
export function redact(text: string): string {
  let safe = text.includes("://") ? text.replace(PASSWORD_IN_URL, "$1***@") : text;
  for (const secret of secrets) safe = safe.replaceAll(secret, "***");
  return safe;
}
