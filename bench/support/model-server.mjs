// A mock model in a process of its own: a script that answers in OpenAI's chat format with each task's solution.
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { openSuite } from "../../dist/suites/load.js";

const { source, delayMs = 0, callsPerTrial, perSecond, recordTo } = JSON.parse(process.argv[2]);
const { tasks } = await openSuite({ source });
const solutions = new Map(tasks.map(({ user, solution }) => [user.says, solution?.calls ?? []]));

const counts = { answered: 0, refused: 0, mostOpen: 0, firstAt: 0, lastAt: 0 };
let open = 0;

const OPENING = /"role":"user","content":("(?:[^"\\]|\\.)*")/;

/** To parse the whole request would cost as much as the run that is measured, on the same processors. */
function replyTo(body) {
  const conversation = body.toString("utf8", body.indexOf('"role":"user"'), body.indexOf('"tools":['));
  const solution = solutions.get(JSON.parse(OPENING.exec(conversation)[1]));
  const step = conversation.split('"role":"tool"').length - 1;
  const steps = callsPerTrial === undefined ? solution.length : callsPerTrial - 1;
  const { tool, args } = solution[step % solution.length] ?? { tool: "no_such_tool", args: {} };
  const call = { id: `call_${step}`, type: "function", function: { name: tool, arguments: JSON.stringify(args) } };
  const message = step < steps ? { content: null, tool_calls: [call] } : { content: "That is all done." };
  return {
    id: "mock",
    model: "mock",
    choices: [
      { index: 0, finish_reason: step < steps ? "tool_calls" : "stop", message: { role: "assistant", ...message } },
    ],
    usage: { prompt_tokens: 1000, completion_tokens: 50, total_tokens: 1050 },
  };
}

// A bucket that starts empty, so that no opening burst flatters the share that is used.
let bucket;
function isOverLimit(now) {
  if (perSecond === undefined) return false;
  const tokens = bucket ? Math.min(perSecond, bucket.tokens + ((now - bucket.at) * perSecond) / 1000) : 0;
  bucket = { tokens: tokens < 1 ? tokens : tokens - 1, at: now };
  return tokens < 1;
}

// Requests repeat their tools and earlier messages, so each is kept once.
const [parts, recorded] = [new Map(), []];
function record({ messages, tools, ...rest }) {
  const numberOf = (part) => {
    const text = JSON.stringify(part);
    if (!parts.has(text)) parts.set(text, parts.size);
    return parts.get(text);
  };
  recorded.push({ ...rest, messages: messages.map(numberOf), tools: numberOf(tools) });
}

const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => {
    const now = performance.now();
    counts.firstAt ||= now;
    if (isOverLimit(now)) {
      counts.refused++;
      return response.writeHead(429, { "retry-after": "1" }).end('{"error":{"message":"Rate limit reached."}}');
    }
    counts.mostOpen = Math.max(counts.mostOpen, ++open);
    const body = Buffer.concat(chunks);
    if (recordTo) record(JSON.parse(body));
    const answer = (text) => {
      open--;
      counts.answered++;
      counts.lastAt = performance.now();
      response.writeHead(200, { "content-type": "application/json" }).end(text);
    };
    const text = JSON.stringify(replyTo(body));
    if (delayMs > 0) setTimeout(answer, delayMs, text);
    else answer(text);
  });
});

server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }, () => process.send(server.address().port));
process.on("message", () => {
  if (recordTo) writeFileSync(recordTo, JSON.stringify({ parts: [...parts.keys()], requests: recorded }));
  const { firstAt, lastAt, ...rest } = counts;
  process.send({ ...rest, seconds: (lastAt - firstAt) / 1000 }, () => process.exit());
});
process.on("disconnect", () => process.exit());
