import { setImmediate as yieldToRequests, setTimeout as sleep } from "node:timers/promises";
import { get } from "./api.js";
import { db } from "./inbox.js";

/** @typedef {import("./inbox.js").SursaEvent} SursaEvent */

const IDLE_MS = 50;

const next = db.prepare("SELECT id, body FROM inbox WHERE due_at <= unixepoch() ORDER BY due_at, rowid LIMIT 1");
const claim = db.prepare("UPDATE inbox SET due_at = NULL WHERE id = ? AND due_at IS NOT NULL");
const postpone = db.prepare("UPDATE inbox SET due_at = unixepoch() + 60 WHERE id = ? AND due_at IS NOT NULL");
const addHistory = db.prepare("INSERT INTO history (event_id, card_id, type) VALUES (?, ?, ?)");
// created_at has whole seconds, so sequence settles a tie.
const saveCard = db.prepare(`
  INSERT INTO cards (id, event_id, created_at, sequence, card) VALUES (?, ?, unixepoch(?), ?, ?)
  ON CONFLICT (id) DO UPDATE
  SET event_id = excluded.event_id, created_at = excluded.created_at, sequence = excluded.sequence, card = excluded.card
  WHERE excluded.created_at > created_at
     OR excluded.created_at = created_at AND coalesce(excluded.sequence >= sequence, TRUE)`);

// The work and the mark that it is done commit together, so a crash cannot repeat it.
const apply = db.transaction((/** @type {SursaEvent} */ event, /** @type {unknown} */ card) => {
  if (claim.run(event.id).changes === 0) return;
  const json = card === null ? null : JSON.stringify(card);
  saveCard.run(event.object.id, event.id, event.created_at, event.sequence ?? null, json);
  addHistory.run(event.id, event.object.id, event.type);
});

/**
 * A thin event has no card, and one from the feed has no sequence to order it
 * by: for both, the API says how the card is now.
 * @param {SursaEvent} event
 * @returns {Promise<unknown>}
 */
async function cardOf(event) {
  if (event.data?.card && event.sequence !== undefined) return event.data.card;
  return get(`/v1/cards/${encodeURIComponent(event.object.id)}`);
}

/**
 * Handles the inbox for ever. An event that fails waits a minute, and holds up no other.
 * @returns {Promise<never>}
 */
export async function work() {
  for (;;) {
    const row = /** @type {{id: string, body: string} | undefined} */ (next.get());
    if (!row) {
      await sleep(IDLE_MS);
      continue;
    }
    try {
      /** @type {SursaEvent} */
      const event = JSON.parse(row.body);
      apply(event, await cardOf(event));
    } catch (error) {
      console.error(`${row.id} will be tried again:`, error);
      postpone.run(row.id);
    }
    await yieldToRequests();
  }
}
