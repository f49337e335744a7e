import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import takeTurn from "./agent.mjs";
import { lendInSql } from "./sql.mjs";

createServer(async (request, response) => {
  const { message } = await json(request);
  response.end(await takeTurn({ message, call: (_tool, { book }) => lendInSql(book) }));
}).listen(process.env.PORT, "127.0.0.1");
