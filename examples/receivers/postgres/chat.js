const url = process.env.CHAT_URL ?? "";
if (!url) throw new Error("set CHAT_URL");

/**
 * Stands for any call to another service. A call cannot be rolled back, so after a fault
 * it is made again: the key lets the service see that it is the same one.
 * @param {import("./inbox.js").SursaEvent} event
 * @returns {Promise<void>}
 */
export async function announce(event) {
  const response = await fetch(url, {
    method: "POST",
    headers: { "Content-Type": "application/json", "Idempotency-Key": event.id },
    // Made from the event alone, since a service refuses a known key with another body.
    body: JSON.stringify({ event_id: event.id, text: `${event.type}: ${event.object.id}` }),
    signal: AbortSignal.timeout(10_000),
  });
  await response.arrayBuffer(); // frees the connection
  if (!response.ok) throw new Error(`the chat service answered ${response.status}`);
}
