// The host's key opens and submits drafts, and a reviewer's key rules on them. Neither does the other's work.

import { EndstateError } from "../../base/errors.ts";
import { isLoopback } from "../../base/hosts.ts";
import { keepSecret } from "../../base/secrets.ts";
import type { Reviewer } from "../../serve/gate/review.ts";
import { unguessable } from "../../serve/guard.ts";

export const HOST_KEY = "ENDSTATE_GATE_KEY";
export const REVIEWERS = "ENDSTATE_GATE_REVIEWERS";

export const SOUND_KEY = /^[\w-]{16,}$/;
const KEY_FORM = "16 or more random letters, digits, - and _";

/** Needed on loopback too, since that is where the agent runs. */
export function hostKey(): string {
  const key = process.env[HOST_KEY] ?? "";
  if (SOUND_KEY.test(key)) return keepSecret(key);
  const problem = key === "" ? "is not set" : "is too short, or has other characters";
  throw new EndstateError(key === "" ? "missing_key" : "bad_option", `${HOST_KEY} ${problem}.`, {
    hint: `Set it to ${KEY_FORM}. Your host sends it as a bearer token; keep it from the agent.`,
  });
}

/** Those of the environment, whose keys last, and those of --reviewer, whose keys end with the process. */
export function reviewersFor(names: readonly string[], host: string): { lasting: Reviewer[]; invited: Reviewer[] } {
  const lasting = lastingReviewers();
  const invited = names.map((name) => ({ name: name.trim(), key: unguessable() }));
  const hint = `Add --reviewer with your name, or set ${REVIEWERS} to name=key,name=key.`;
  if (lasting.length + invited.length === 0 || invited.some(({ name }) => name === "")) {
    throw new EndstateError("missing_key", "The review page needs a reviewer, by name.", { hint });
  }
  if (invited.length > 0 && !isLoopback(host)) {
    throw new EndstateError("bad_option", `--reviewer prints a key, which on --host ${host} others could use.`, {
      hint: `Set ${REVIEWERS} to name=key,name=key instead.`,
    });
  }
  return { lasting, invited };
}

function lastingReviewers(): Reviewer[] {
  const entries = (process.env[REVIEWERS] ?? "").split(/[,\n]/).filter((entry) => entry.trim() !== "");
  const taken = new Set([process.env[HOST_KEY]]);
  return entries.map((entry, at) => {
    const refuse = (problem: string) =>
      new EndstateError("bad_option", `Entry ${at + 1} of ${REVIEWERS} ${problem}.`, {
        hint: `Write name=key,name=key. Give each person a key of their own, of ${KEY_FORM}.`,
      });
    const [name = "", key = "", ...rest] = entry.split("=").map((part) => part.trim());
    if (name === "" || rest.length > 0 || !SOUND_KEY.test(key)) throw refuse("is not a name and a sound key");
    if (taken.has(key)) throw refuse("has the key of the host, or of another reviewer");
    taken.add(key);
    return { name, key: keepSecret(key) };
  });
}
