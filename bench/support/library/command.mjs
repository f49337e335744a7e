import { json } from "node:stream/consumers";
import takeTurn from "./agent.mjs";
import { lendInSql } from "./sql.mjs";

const { message } = await json(process.stdin);
console.log(await takeTurn({ message, call: (_tool, { book }) => lendInSql(book) }));
