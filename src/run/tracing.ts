import { type Attributes, ROOT_CONTEXT, SpanKind, SpanStatusCode, type Tracer, trace } from "@opentelemetry/api";
import { messageOf } from "../base/errors.ts";
import { importOptional } from "../base/optional.ts";
import { badOption } from "../base/options.ts";
import { redact } from "../base/secrets.ts";
import { VERSION } from "../base/version.ts";
import { splitModelName } from "../model/endpoint.ts";
import { PROVIDERS } from "../model/providers.ts";
import type { Executor } from "./capacity.ts";

export interface Tracing {
  /** Gives each attempt a span, with one under it for each model call and tool call. Spans hold no text or rows. */
  traced(execute: Executor): Executor;
  /** Sends what is left. Returns why, if some spans did not arrive, which never costs a run its results. */
  close(): Promise<string | undefined>;
}

const MOST_QUEUED_SPANS = 100_000;

/** Exports over OTLP/HTTP to the collector at `address`. */
export async function startTracing(address: string): Promise<Tracing> {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw badOption(
      `--otel ${redact(address)} is not an HTTP address.`,
      "Name a collector, such as http://localhost:4318.",
    );
  }
  if (url.pathname === "/") url.pathname = "/v1/traces";
  const [sdk, { OTLPTraceExporter }] = await importOptional(
    "--otel",
    "@opentelemetry/sdk-trace-base @opentelemetry/exporter-trace-otlp-http",
    () => Promise.all([import("@opentelemetry/sdk-trace-base"), import("@opentelemetry/exporter-trace-otlp-http")]),
  );
  const processor = new sdk.BatchSpanProcessor(new OTLPTraceExporter({ url: url.href }), {
    maxQueueSize: MOST_QUEUED_SPANS,
  });
  process.env.OTEL_SERVICE_NAME ??= "endstate";
  const provider = new sdk.BasicTracerProvider({ spanProcessors: [processor] });
  const tracer = provider.getTracer("endstate", VERSION);
  return {
    traced: (execute) => traced(execute, tracer),
    close: () =>
      provider.shutdown().then(
        () => undefined,
        (error: unknown) => messageOf(error),
      ),
  };
}

function traced(execute: Executor, tracer: Tracer): Executor {
  return async (attempt, control) => {
    const attributes = Object.fromEntries(Object.entries(attempt).map(([name, value]) => [`endstate.${name}`, value]));
    const span = tracer.startSpan(`trial ${attempt.task}`, { attributes }, ROOT_CONTEXT);
    const ended = (name: string, kind: SpanKind, ms: number, attributes: Attributes) => {
      const options = { attributes, kind, startTime: Date.now() - ms };
      tracer.startSpan(name, options, trace.setSpan(ROOT_CONTEXT, span)).end(Date.now());
    };
    try {
      const result = await execute(attempt, {
        ...control,
        recordUsage(usage) {
          control.recordUsage(usage);
          const { provider, model } = splitModelName(usage.model) ?? { provider: "unknown", model: usage.model };
          ended(`chat ${model}`, SpanKind.CLIENT, usage.ms ?? 0, {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": PROVIDERS[provider]?.tracedAs ?? provider,
            "gen_ai.request.model": model,
            "gen_ai.usage.cache_read.input_tokens": usage.cacheRead,
            "gen_ai.usage.cache_creation.input_tokens": usage.cacheWrite,
            "gen_ai.usage.input_tokens": usage.input + usage.cacheRead + usage.cacheWrite,
            "gen_ai.usage.output_tokens": usage.output,
            "endstate.role": usage.role,
          });
        },
        onCall({ tool, outcome, changes }, ms) {
          const name = outcome === "unknown_tool" ? "unknown" : tool;
          ended(`execute_tool ${name}`, SpanKind.INTERNAL, ms, {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": name,
            "gen_ai.tool.type": "function",
            ...(outcome !== "ok" && { "error.type": outcome }),
            "endstate.outcome": outcome,
            "endstate.changed_rows": changes.length,
          });
        },
      });
      const { status, findings } = result.verdict;
      span.setAttributes({ "endstate.status": status, "endstate.findings": findings.map(({ kind }) => kind) });
      if (status === "error") span.setStatus({ code: SpanStatusCode.ERROR });
      return result;
    } finally {
      span.end();
    }
  };
}
