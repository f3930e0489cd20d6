import { setImmediate as yieldToRequests, setTimeout as sleep } from "node:timers/promises";
import { getCard } from "./api.js";
import { db } from "./inbox.js";

/** @typedef {import("./inbox.js").SursaEvent} SursaEvent */

const IDLE_MS = 50;

const next = db.prepare("SELECT id, body FROM inbox WHERE due_at <= ? ORDER BY due_at, rowid LIMIT 1");
const claim = db.prepare("UPDATE inbox SET due_at = NULL WHERE id = ? AND due_at IS NOT NULL");
const addHistory = db.prepare("INSERT INTO history (event_id, card_id, type) VALUES (?, ?, ?)");
// The wait doubles with each failure, from 0.1 s to over 3 minutes.
const postpone = db.prepare(`
  UPDATE inbox SET failures = failures + 1, due_at = ? + (100 << min(failures, 11))
  WHERE id = ? AND due_at IS NOT NULL`);
// created_at has whole seconds, so sequence settles a tie.
const saveCard = db.prepare(`
  INSERT INTO cards (id, created_at, sequence, card) VALUES (?, unixepoch(?), ?, ?)
  ON CONFLICT (id) DO UPDATE
  SET created_at = excluded.created_at, sequence = excluded.sequence, card = excluded.card
  WHERE excluded.created_at > created_at
     OR excluded.created_at = created_at AND coalesce(excluded.sequence >= sequence, TRUE)`);

// The work and the mark that it is done commit together, so a crash cannot repeat it.
const apply = db.transaction((/** @type {SursaEvent} */ event, /** @type {unknown} */ card) => {
  if (claim.run(event.id).changes === 0) return;
  const json = card === null ? null : JSON.stringify(card);
  saveCard.run(event.object.id, event.created_at, event.sequence ?? null, json);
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
  return getCard(event.object.id);
}

/**
 * An event that fails is tried again later, and holds up no other.
 * @returns {Promise<void>}
 */
async function handleDue() {
  for (;;) {
    const row = /** @type {{id: string, body: string} | undefined} */ (next.get(Date.now()));
    if (!row) return;
    try {
      /** @type {SursaEvent} */
      const event = JSON.parse(row.body);
      apply(event, await cardOf(event));
    } catch (error) {
      console.error(`${row.id} will be tried again:`, error);
      postpone.run(Date.now(), row.id);
    }
    await yieldToRequests();
  }
}

/**
 * Handles the inbox for ever, and outlasts a database that is locked or full.
 * @returns {Promise<never>}
 */
export async function work() {
  for (;;) {
    try {
      await handleDue();
    } catch (error) {
      console.error("cannot use the inbox:", error);
      await sleep(500);
    }
    await sleep(IDLE_MS);
  }
}
