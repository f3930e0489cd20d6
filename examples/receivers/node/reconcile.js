// Copies into the inbox whatever the feed has and the inbox lacks. Run it hourly.
import { get } from "./api.js";
import { store } from "./inbox.js";

/** @typedef {{data: import("./inbox.js").SursaEvent[], next_cursor?: string | null}} Page */

const query = new URLSearchParams({ type: "card.*", limit: "200" });
let missed = 0;
for (;;) {
  const page = /** @type {Page | null} */ (await get(`/v1/webhook-events?${query}`));
  if (!page) throw new Error("there is no feed at SURSA_API_URL");
  for (const event of page.data) if (store(event)) missed++;
  if (!page.next_cursor) break;
  query.set("cursor", page.next_cursor);
}
console.log(`missed events: ${missed}`);
