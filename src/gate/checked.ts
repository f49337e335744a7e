import { z } from "zod";
import { readAs } from "../world/issues.ts";

/** A name, a key or a reason that the host gives. */
export const someText = z.string().trim().min(1).max(10_000);

/** What the host gave to the function that `place` names. */
export const checked = <Shape extends z.ZodType>(shape: Shape, given: unknown, place: string, hint: string) =>
  readAs(shape, given, { locate: () => place, hint, code: "bad_option" });
