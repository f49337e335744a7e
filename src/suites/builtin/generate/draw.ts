import { EndstateError } from "../../../base/errors.ts";
import type { Random } from "../../../base/random.ts";
import { type Address, drawAddress, drawPerson, type Person } from "./people.ts";

/** One task's source of variety. No id, e-mail address or street address comes up twice in a task. */
export interface Draw extends Random {
  /** A prefix and so many digits. The first digit is 3 or more, so that tools can number new rows from 1 or 2. */
  id(prefix: string, digits: number): string;
  /** A whole number from `edge` to `far`. Half the time it is `edge` itself, where mistakes are made. */
  near(edge: number, far: number): number;
  /** One wording of a text that has choices in braces, which may nest: "{Hi|Good {morning|evening}}". */
  words(template: string): string;
  /** `domain` is that of the e-mail address, for the staff of one company. No two of a task's first 20 share a name. */
  person(domain?: string): Person;
  /** Someone else of the same name. */
  lookAlike(person: Person, domain?: string): Person;
  address(): Address;
}

const INNERMOST_CHOICE = /\{([^{}]*)\}/;
const MOST_TRIES = 1000;
/** Past so many people, the lists of names would run short. */
const MOST_DISTINCT_NAMES = 20;

export function drawFrom(random: Random): Draw {
  const taken = new Set<string>();
  function fresh<Value>(make: () => Value, identify: (value: Value) => string): Value {
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const value = make();
      if (taken.has(identify(value))) continue;
      taken.add(identify(value));
      return value;
    }
    throw new EndstateError("bad_task", "A task has drawn more ids or people of one kind than there are.", {
      hint: "Draw fewer, or give the ids more digits.",
    });
  }
  const emailOf = ({ email }: Person) => email;

  // A reply that greets the caller must not count as naming an approver who has the same first name.
  const names = new Set<string>();
  function withNewName(domain?: string): Person {
    const person = drawPerson(random, {}, domain);
    const isTaken = names.has(person.first) || names.has(person.last);
    if (isTaken && names.size < 2 * MOST_DISTINCT_NAMES) return withNewName(domain);
    names.add(person.first).add(person.last);
    return person;
  }

  return {
    ...random,
    id: (prefix, digits) => fresh(() => prefix + random.int(3 * 10 ** (digits - 1), 10 ** digits - 1), String),
    near: (edge, far) => (random.chance(0.5) ? edge : random.int(Math.min(edge, far), Math.max(edge, far))),
    words(template) {
      let text = template;
      while (INNERMOST_CHOICE.test(text)) {
        text = text.replace(INNERMOST_CHOICE, (_, choices: string) => random.pick(choices.split("|")));
      }
      return text.replace(/ {2,}/g, " ").trim();
    },
    person: (domain) => fresh(() => withNewName(domain), emailOf),
    lookAlike: (person, domain) => fresh(() => drawPerson(random, person, domain), emailOf),
    address: () =>
      fresh(
        () => drawAddress(random),
        ({ line1 }) => line1,
      ),
  };
}
