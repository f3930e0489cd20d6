// Copies into the inbox whatever the feed has and the inbox lacks. Run it hourly.
import { get } from "./api.js";
import { pool, store } from "./inbox.js";

/** @typedef {{data: unknown[], next_cursor?: string | null}} Page */

const query = new URLSearchParams({ type: "card.*", limit: "200" });
let missed = 0;
for (;;) {
  const page = /** @type {Page} */ (await get(`/v1/webhook-events?${query}`));
  for (const event of page.data) if (await store(JSON.stringify(event))) missed++;
  if (!page.next_cursor) break;
  query.set("cursor", page.next_cursor);
}
console.log(`missed events: ${missed}`);
await pool.end();
