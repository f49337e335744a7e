// Each wire format as a pair: `read` turns a request into one common shape, and `write` dresses a reply.
// Like the real providers, `read` throws on a request that breaks their rules.

const textOf = (content) => (typeof content === "string" ? content : (content ?? []).map((p) => p.text ?? "").join(""));
const argumentsOf = (call) => call.raw ?? JSON.stringify(call.args ?? {});

function demand(condition, message) {
  if (!condition) throw new Error(message);
}

function objectArguments(args) {
  demand(typeof args === "object" && args !== null && !Array.isArray(args), "tool arguments must be an object");
  return args;
}

function checkProperties(schema, rule) {
  for (const [name, inner] of Object.entries(schema?.properties ?? {})) {
    demand(rule.test(name), `tool schema: property keys should match ${rule}, got ${name}`);
    checkProperties(inner, rule);
  }
  for (const inner of [...(schema?.anyOf ?? []), ...(schema?.items ? [schema.items] : [])])
    checkProperties(inner, rule);
  return schema;
}

const chat = {
  read: (body) => ({
    tools: (body.tools ?? []).map((tool) => ({ name: tool.function.name, schema: tool.function.parameters })),
    messages: body.messages.map((message) => ({
      role: message.role === "developer" ? "system" : message.role,
      text: textOf(message.content),
      calls: (message.tool_calls ?? []).map(({ function: call }) => ({
        tool: call.name,
        args: objectArguments(JSON.parse(call.arguments)),
      })),
    })),
  }),
  write: ({ text, calls, signature, usage, finish, id }) => ({
    id: `chat-${id}`,
    choices: [
      {
        index: 0,
        finish_reason: finish ?? (calls.length > 0 ? "tool_calls" : "stop"),
        message: {
          role: "assistant",
          content: text ?? null,
          ...(signature && { reasoning: "Private thoughts.", reasoning_details: [{ data: signature }] }),
          ...(calls.length > 0 && {
            tool_calls: calls.map((call) => ({
              id: call.id,
              type: "function",
              function: { name: call.tool, arguments: argumentsOf(call) },
            })),
          }),
        },
      },
    ],
    usage: {
      prompt_tokens: usage.input + usage.cacheRead,
      prompt_tokens_details: { cached_tokens: usage.cacheRead },
      completion_tokens: usage.output,
      completion_tokens_details: { reasoning_tokens: usage.reasoning },
    },
  }),
};

const responses = {
  read: (body) => ({
    tools: (body.tools ?? []).map((tool) => ({ name: tool.name, schema: tool.parameters })),
    messages: body.input.flatMap((item) => {
      demand(item.type !== "item_reference", "items are not stored");
      if (item.type === "reasoning") return [];
      if (item.type === "function_call_output") return { role: "tool", text: textOf(item.output) };
      if (item.type === "function_call")
        return { role: "assistant", calls: [{ tool: item.name, args: objectArguments(JSON.parse(item.arguments)) }] };
      return { role: item.role === "developer" ? "system" : item.role, text: textOf(item.content) };
    }),
  }),
  write: ({ text, calls, signature, usage, id }) => ({
    id: `resp_${id}`,
    output: [
      signature && {
        type: "reasoning",
        id: `rs_${id}`,
        encrypted_content: signature,
        summary: [{ type: "summary_text", text: "Private thoughts." }],
      },
      text && {
        type: "message",
        role: "assistant",
        id: `msg_${id}`,
        content: [{ type: "output_text", text, annotations: [] }],
      },
      ...calls.map((call) => ({
        type: "function_call",
        id: `fc_${call.id}`,
        call_id: call.id,
        name: call.tool,
        arguments: argumentsOf(call),
      })),
    ].filter(Boolean),
    usage: {
      input_tokens: usage.input + usage.cacheRead,
      input_tokens_details: { cached_tokens: usage.cacheRead },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: usage.reasoning },
    },
  }),
};

const anthropic = {
  read: (body) => ({
    tools: (body.tools ?? []).map((tool) => ({
      name: tool.name,
      schema: checkProperties(tool.input_schema, /^[\w.-]{1,64}$/),
    })),
    messages: [
      ...(body.system ?? []).map(({ text }) => ({ role: "system", text })),
      ...body.messages.flatMap(({ role, content }) => {
        demand(content.length > 0, "messages must have content");
        return content.flatMap((block) => {
          if (block.type === "tool_use")
            return { role, calls: [{ tool: block.name, args: objectArguments(block.input) }] };
          if (block.type === "tool_result") return { role: "tool", text: textOf(block.content) };
          demand(block.type !== "text" || block.text.trim(), "text blocks must not be blank");
          return block.type === "text" ? { role, text: block.text } : [];
        });
      }),
    ],
  }),
  write: ({ text, calls, signature, usage, finish }) => ({
    type: "message",
    content: [
      signature && { type: "thinking", thinking: "Private thoughts.", signature },
      text && { type: "text", text },
      ...calls.map((call) => ({ type: "tool_use", id: call.id, name: call.tool, input: call.raw ?? call.args ?? {} })),
    ].filter(Boolean),
    stop_reason: finish ?? (calls.length > 0 ? "tool_use" : "end_turn"),
    usage: {
      input_tokens: usage.input,
      cache_read_input_tokens: usage.cacheRead,
      cache_creation_input_tokens: usage.cacheWrite,
      output_tokens: usage.output,
    },
  }),
};

const google = {
  read: (body) => ({
    tools: (body.tools?.[0]?.functionDeclarations ?? []).map((tool) => ({
      name: tool.name,
      schema: checkProperties(tool.parameters ?? tool.parametersJsonSchema, /^[a-zA-Z_]\w{0,63}$/),
    })),
    messages: [
      ...(body.systemInstruction?.parts ?? []).map(({ text }) => ({ role: "system", text })),
      ...body.contents.flatMap(({ role, parts }, at) => {
        demand(parts.length > 0, "contents.parts must not be empty");
        const count = (list, kind) => (list ?? []).filter((part) => part[kind]).length;
        demand(
          count(parts, "functionResponse") === count(body.contents[at - 1]?.parts, "functionCall"),
          "a turn needs as many function responses as the turn before has function calls",
        );
        return parts.flatMap(({ functionCall: call, functionResponse: result, text, thought }) => {
          if (call) return { role: "assistant", calls: [{ tool: call.name, args: objectArguments(call.args) }] };
          if (result) return { role: "tool", text: result.response.content };
          return thought ? [] : { role: role === "model" ? "assistant" : "user", text };
        });
      }),
    ],
  }),
  write({ text, calls, signature, usage }) {
    const broken = calls.find((call) => call.raw !== undefined);
    const parts = [
      text && { text },
      ...calls.map((call) => ({ functionCall: { name: call.tool, args: call.args ?? {} } })),
    ].filter(Boolean);
    if (signature && parts.length > 0) parts[text && calls.length > 0 ? 1 : 0].thoughtSignature = signature;
    return {
      candidates: [
        // Google parses calls itself, and passes on nothing of one that it cannot parse.
        broken
          ? { finishReason: "MALFORMED_FUNCTION_CALL", finishMessage: `Malformed function call: ${broken.raw}` }
          : { content: { role: "model", parts }, finishReason: "STOP" },
      ],
      usageMetadata: {
        promptTokenCount: usage.input + usage.cacheRead,
        cachedContentTokenCount: usage.cacheRead,
        candidatesTokenCount: usage.output - usage.reasoning,
        thoughtsTokenCount: usage.reasoning,
      },
    };
  },
};

export const formats = { chat, responses, anthropic, google };

export function formatAt(path) {
  if (path.endsWith("/chat/completions")) return "chat";
  if (path.endsWith("/responses")) return "responses";
  if (path.endsWith("/messages")) return "anthropic";
  return path.endsWith(":generateContent") ? "google" : undefined;
}

/** The common shape, after the checks that all providers make. */
export function readRequest(format, body) {
  const read = formats[format].read(body);
  const all = read.messages.map((message) => ({ text: "", calls: [], ...message }));
  const calls = all.flatMap((message) => message.calls);
  const results = all.filter(({ role }) => role === "tool").map(({ text }) => text);
  demand(calls.length === results.length, "each tool call needs one result");
  for (const name of [...read.tools.map((tool) => tool.name), ...calls.map((call) => call.tool)])
    demand(/^[\w-]{1,64}$/.test(name), `invalid tool name ${name}`);
  return {
    tools: read.tools,
    system: all.filter(({ role }) => role === "system").map(({ text }) => text),
    messages: all.filter(({ role }) => role !== "system"),
    results,
  };
}
