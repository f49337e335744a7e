import { HttpFailure } from "./http.ts";

/** What only a refusal tells us about a server, each with the words of that refusal. The request is then sent again. */
const SIGNS = {
  /** A deployment's name does not say whether its model reasons. */
  noEncryptedReasoning: /encrypted content is not supported/i,
  reasons: /max_completion_tokens.{0,4} instead/i,
  /** Nor does a gateway's alias say whose model is behind it. */
  anthropicSchemas: /property keys should match pattern/i,
  googleSchemas: /when using any_of|function_declarations\[/i,
  noSystemRole:
    /system role not supported|does(n't| not) support system messages|developer instruction is not enabled/i,
  oneCallAMessage: /only supports single tool-calls/i,
  /** It refuses fields that it sent itself. */
  noAttachments: /messages[.[].{0,120}(unsupported|not permitted)|extra inputs are not permitted.{0,120}messages/i,
} as const;

/** `chatOnly` is a gateway that does not serve the Responses API. */
export type Quirk = keyof typeof SIGNS | "chatOnly";

export function quirkIn(error: unknown): Quirk | undefined {
  if (!(error instanceof HttpFailure) || error.status === undefined) return undefined;
  if ([404, 405, 501].includes(error.status)) return "chatOnly";
  return (Object.keys(SIGNS) as (keyof typeof SIGNS)[]).find((quirk) => SIGNS[quirk].test(error.message));
}
