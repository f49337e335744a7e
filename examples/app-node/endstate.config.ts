import { defineSuite, defineWorld } from "endstate";
import { postgres } from "endstate/postgres";

const shop = defineWorld({
  name: "shop",
  backend: postgres({ url: process.env.TEST_POSTGRES, from: "migrations" }),
  services: {
    stripe: {
      url: process.env.STRIPE_API_BASE ?? "https://api.stripe.com",
      routes: { "POST /v1/refunds": { id: "re_1", object: "refund", status: "succeeded" } },
    },
  },
});

export default defineSuite({
  worlds: [shop],
  app: {
    start: "node server.js",
    ready: "/health",
    turn: "/chat",
    request: ({ message }) => ({ question: message }),
    reply: (body) => body.answer,
    signIn: ({ fetch, customer }) => fetch("/login", { method: "POST", body: new URLSearchParams(customer) }),
  },
});
