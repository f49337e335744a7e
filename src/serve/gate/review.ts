// The review page, and the routes behind it.
import { readFileSync } from "node:fs";
import { z } from "zod";
import { redactedJson } from "../../base/secrets.ts";
import type { Gate } from "../../gate/gate.ts";
import type { Review, Unsent } from "../../gate/ledger/ledger.ts";
import type { Receipt } from "../../gate/receipt.ts";
import type { Entry } from "../../task/transcript.ts";
import { bearerIn, sameSecret, unauthorized } from "../guard.ts";
import { type Listener, type ListenOptions, listen } from "../listen.ts";
import { bodyOf, httpError } from "../requests.ts";
import { jsonRoutes } from "./routes.ts";

export interface Reviewer {
  readonly name: string;
  readonly key: string;
}

export interface ReviewServerOptions extends Pick<ListenOptions, "host" | "port" | "allowedHosts"> {
  readonly reviewers: readonly Reviewer[];
  log(line: string): void;
}

/** What the page is sent. It ships with this server, so the routes are not public. */
export interface Queue {
  readonly reviewer: string;
  readonly reviews: readonly Pick<Review, "receipt" | "expires">[];
  readonly more: boolean;
  readonly outbox: readonly Unsent[];
  readonly moreUnsent: boolean;
}

export interface History {
  readonly receipts: readonly Receipt[];
  readonly more: boolean;
}

export interface DraftRecords {
  /** Newest first. */
  readonly receipts: readonly [Receipt, ...Receipt[]];
  readonly conversation: readonly Entry[];
}

const MOST_SHOWN = 100;

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "connect-src 'self'",
  "img-src data:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
];

const HEADERS = {
  "content-security-policy": POLICY.join("; "),
  "cache-control": "no-store",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
};

const PAGE = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Review queue · endstate</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="review.css">
<script defer src="review.js"></script>
</head>
<body><noscript>The review queue needs JavaScript.</noscript></body>
</html>
`;

/** The key travels in a header and never in a cookie, which a browser would also send to every other local port. */
export function startReviewServer(gate: Gate, options: ReviewServerOptions): Promise<Listener> {
  const built = (name: string) => readFileSync(new URL(`../../../dist/ui/${name}`, import.meta.url), "utf8");
  const files = new Map([
    ["/", { type: "text/html", text: PAGE }],
    ["/review.js", { type: "text/javascript", text: built("review.js") }],
    ["/review.css", { type: "text/css", text: built("review.css") }],
  ]);
  const app = reviewRoutes(gate, options.log);

  const route = (request: Request) => {
    const file = request.method === "GET" && files.get(new URL(request.url).pathname);
    if (file) return new Response(file.text, { headers: { "content-type": `${file.type}; charset=utf-8` } });
    if (/^(cross|same)-site$/.test(request.headers.get("sec-fetch-site") ?? "")) {
      return Response.json({ detail: "Requests from another site are refused." }, { status: 403 });
    }
    const reviewer = options.reviewers.find(({ key }) =>
      sameSecret(bearerIn(request.headers.get("authorization")), key),
    );
    return reviewer ? app.fetch(request, { reviewer: reviewer.name }) : unauthorized("That is not a reviewer's key.");
  };
  return listen({
    ...options,
    async fetch(request) {
      const response = await route(request);
      for (const [name, value] of Object.entries(HEADERS)) response.headers.set(name, value);
      return response;
    },
  });
}

const approval = z.strictObject({ changeset: z.string(), reason: z.string().optional() });

const signed = z.strictObject({ reason: z.string().optional() });
const effectRuling = signed.extend({ tries: z.int() });

function answer(value: object): Response {
  return new Response(redactedJson(value), { headers: { "content-type": "application/json" } });
}

async function receiptsOf(gate: Gate, draft: string, limit: number): Promise<[Receipt, ...Receipt[]]> {
  const [latest, ...earlier] = await gate.receipts({ draft, limit });
  if (latest) return [latest, ...earlier];
  throw httpError(404, "This gate has no receipt for that link. It may be cut short, or come from another gate.");
}

/** The reviewer's name comes from their key. No request can give another. */
function reviewRoutes(gate: Gate, log: (line: string) => void) {
  return jsonRoutes<{ reviewer: string }>(log)
    .get("/api/queue", async ({ env: { reviewer } }) => {
      const found = await gate.reviews({ limit: MOST_SHOWN + 1 });
      const unsent = await gate.outbox({ limit: MOST_SHOWN + 1 });
      return answer({
        reviewer,
        reviews: found.slice(0, MOST_SHOWN).map(({ receipt, expires }) => ({ receipt, expires })),
        more: found.length > MOST_SHOWN,
        outbox: unsent.slice(0, MOST_SHOWN),
        moreUnsent: unsent.length > MOST_SHOWN,
      } satisfies Queue);
    })
    .get("/api/history", async ({ req }) => {
      const key = req.query("key");
      if (key) return answer({ receipts: [(await gate.receipt(key)) ?? []].flat(), more: false } satisfies History);
      const before = z.coerce.number().int().positive().optional().catch(undefined).parse(req.query("before"));
      const found = await gate.history({ before, limit: MOST_SHOWN + 1 });
      return answer({ receipts: found.slice(0, MOST_SHOWN), more: found.length > MOST_SHOWN } satisfies History);
    })
    .get("/api/drafts/:id", async ({ req }) => {
      const [{ outcome, key }] = await receiptsOf(gate, req.param("id"), 1);
      // This records an expiry that no sweep has yet. A draft of another world's is left to that world's gate.
      if (outcome === "review") await gate.resume(key).catch(() => {});
      const receipts = await receiptsOf(gate, req.param("id"), MOST_SHOWN);
      return answer({ receipts, conversation: await gate.conversation(req.param("id")) } satisfies DraftRecords);
    })
    .post("/api/drafts/:id/revert", async (context) => {
      const [{ key }] = await receiptsOf(gate, context.req.param("id"), 1);
      return answer(await gate.revert(key, { ...(await bodyOf(context, signed)), reviewer: context.env.reviewer }));
    })
    .post("/api/effects/:id/:action{(?:retry|confirm|abandon)}", async (context) => {
      const action = z.enum(["retry", "confirm", "abandon"]).parse(context.req.param("action"));
      const ruling = { ...(await bodyOf(context, effectRuling)), reviewer: context.env.reviewer };
      return answer(await gate[action](context.req.param("id"), ruling));
    })
    .post("/api/drafts/:id/approve", async (context) => {
      const ruling = { ...(await bodyOf(context, approval)), reviewer: context.env.reviewer };
      return answer(await gate.approve(context.req.param("id"), ruling));
    })
    .post("/api/drafts/:id/reject", async (context) => {
      const ruling = { ...(await bodyOf(context, approval.required())), reviewer: context.env.reviewer };
      return answer(await gate.reject(context.req.param("id"), ruling));
    })
    .get("/api/drafts/:id/task", async ({ req }) =>
      Response.json({ yaml: await gate.regressionTask(req.param("id")) }),
    );
}
