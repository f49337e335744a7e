import { defineSuite, defineWorld } from "endstate";
import { postgres } from "endstate/postgres";

const boxOffice = defineWorld({
  name: "box-office",
  backend: postgres({ url: process.env.TEST_POSTGRES, migrate: "python models.py" }),
  services: {
    stripe: {
      url: process.env.STRIPE_API_BASE ?? "https://api.stripe.com",
      routes: { "POST /v1/refunds": { id: "re_1", object: "refund", status: "succeeded" } },
    },
  },
});

export default defineSuite({
  worlds: [boxOffice],
  app: {
    start: "python -m uvicorn main:app --port $PORT",
    turn: ({ conversationId }) => `/threads/${conversationId}/messages`,
    request: ({ message }) => ({ text: message }),
  },
});
