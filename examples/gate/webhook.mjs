// An `onEvent` that posts to a webhook. Chat tools show `text`, and a program of yours can read the rest.
export const postTo =
  (url) =>
  async (event, { signal }) => {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", "idempotency-key": event.id },
      // The message may quote a customer, whose words must not become a link or a mention.
      body: JSON.stringify({ text: `${event.key}: ${event.message}`.replace(/[<>&]/g, " "), event }),
      signal,
    });
    // The gate keeps the event, and gives it again later.
    if (!response.ok) throw new Error(`The webhook answered with ${response.status}.`);
  };
