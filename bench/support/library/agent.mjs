// A script that lends the book that the message names. As a module, it is the agent itself.
export const bookIn = (message) => Number(/\d+/.exec(message)[0]);

export default async function takeTurn({ message, mcpUrl, call = (...args) => callOverMcp(mcpUrl, ...args) }) {
  await call("lend", { book: bookIn(message) });
  return `I have lent you book ${bookIn(message)}.`;
}

export async function callOverMcp(url, name, args) {
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } }),
  });
  return response.text();
}
