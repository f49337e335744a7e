// The role and the settings that a request's tools run with.

import { z } from "zod";
import { checked } from "./checked.ts";
import type { Request } from "./receipt.ts";

export interface Session {
  readonly role?: string;
  /** Such as `{ "app.customer": "7" }`. Rules get these too, but not the role. */
  readonly settings: Readonly<Record<string, string>>;
}

const sessionSchema = z.strictObject({
  role: z.string().min(1).optional(),
  settings: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String)).default({}),
});

export function sessionFor(
  { session }: { session?(request: Pick<Request, "actor" | "facts">): Partial<Session> },
  { actor, facts }: Pick<Request, "actor" | "facts">,
): Session {
  if (!session) return { settings: {} };
  const given: unknown = session({ actor, facts });
  const hint = "Return { role, settings } at once, with a value for each setting.";
  return checked(sessionSchema, given instanceof Promise ? null : given, "openGate's session", hint);
}
