// The worker process: it handles the events in the inbox. Several may run at once.
import { setTimeout as sleep } from "node:timers/promises";
import { getCard } from "./api.js";
import { announce } from "./chat.js";
import { pool } from "./inbox.js";

/** @typedef {import("./inbox.js").SursaEvent} SursaEvent */
/** @typedef {import("pg").PoolClient} Connection */

// A new event wakes the worker at once. This is how often it looks for a retry that has fallen due.
const POLL_MS = 200;

// The row's lock is the claim on it. PostgreSQL frees it when a worker dies, so no lease has to run out.
const NEXT = "SELECT id, body FROM inbox WHERE due_at <= now() ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED";
const FINISH = "UPDATE inbox SET due_at = NULL WHERE id = $1";
// The wait doubles with each failure, from 0.1 s to over 3 minutes.
const POSTPONE = `
  UPDATE inbox SET failures = failures + 1, due_at = now() + interval '0.1 s' * 2 ^ least(failures, 11)
  WHERE id = $1 AND due_at IS NOT NULL`;
// created_at has whole seconds, so sequence settles a tie.
const SAVE_CARD = `
  INSERT INTO cards (id, created_at, sequence, card) VALUES ($1, $2, $3, $4)
  ON CONFLICT (id) DO UPDATE
  SET created_at = excluded.created_at, sequence = excluded.sequence, card = excluded.card
  WHERE excluded.created_at > cards.created_at
     OR excluded.created_at = cards.created_at AND coalesce(excluded.sequence >= cards.sequence, TRUE)`;

/**
 * @param {Connection} db in the transaction that marks the event as done
 * @param {SursaEvent} event
 * @returns {Promise<void>}
 */
async function handle(db, event) {
  let card = event.data?.card;
  // A thin event has no card, and one from the feed has no sequence to order
  // it by: for both, the API says how the card is now.
  if (!card || event.sequence === undefined) card = await getCard(event.object.id);
  const json = card === null ? null : JSON.stringify(card);
  await db.query(SAVE_CARD, [event.object.id, event.created_at, event.sequence, json]);
  await announce(event);
}

/**
 * An event that fails is tried again later, and holds up no other.
 * @param {Connection} db
 * @returns {Promise<boolean>} whether an event was due
 */
async function handleNext(db) {
  await db.query("BEGIN");
  /** @type {{id: string, body: string} | undefined} */
  const row = (await db.query(NEXT)).rows[0];
  if (!row) {
    await db.query("ROLLBACK");
    return false;
  }
  try {
    await handle(db, JSON.parse(row.body));
    await db.query(FINISH, [row.id]);
    await db.query("COMMIT");
  } catch (error) {
    console.error(`${row.id} will be tried again:`, error);
    await db.query("ROLLBACK");
    await db.query(POSTPONE, [row.id]);
  }
  return true;
}

/**
 * Handles the inbox until the connection fails.
 * @returns {Promise<never>}
 */
async function work() {
  const db = await pool.connect();
  let wake = () => {};
  db.on("notification", () => wake());
  db.on("error", () => wake()); // the next query throws
  try {
    await db.query("LISTEN inbox");
    for (;;) {
      // Set before looking, so that an event which arrives meanwhile is not slept through.
      const woken = new Promise((resolve) => {
        wake = () => resolve(undefined);
      });
      const found = await handleNext(db);
      if (!found) await Promise.race([woken, sleep(POLL_MS)]);
    }
  } finally {
    db.release(true); // closes it
  }
}

for (;;) {
  try {
    await work();
  } catch (error) {
    console.error("cannot use the inbox:", String(error));
    await sleep(POLL_MS);
  }
}
