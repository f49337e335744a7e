import { defineSuite, defineWorld } from "endstate";
import { mysql } from "endstate/mysql";

const library = defineWorld({
  name: "library",
  backend: mysql({ url: process.env.TEST_MYSQL, from: "schema.sql" }),
  ignore: { chat_messages: true },
});

export default defineSuite({
  worlds: [library],
  app: {
    start: "node server.js",
    turn: "/api/chat",
    request: ({ message, conversationId }) => ({ chat: conversationId, text: message }),
    // All of its state is in the database.
    reuse: true,
  },
});
