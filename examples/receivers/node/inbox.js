import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";

/**
 * @typedef {object} SursaEvent
 * @property {string} id
 * @property {string} type
 * @property {string} created_at
 * @property {{type: string, id: string}} object
 * @property {number} [sequence] absent in the feed
 * @property {{card?: unknown}} [data] absent in a thin delivery
 * @property {boolean} [test]
 */

const TYPES = new Set(["card.published", "card.updated", "card.verified", "card.archived"]);

export const db = new Database(process.env.DATABASE ?? "inbox.db");
const schema = readFileSync(new URL("schema.sql", import.meta.url), "utf8");
try {
  db.exec(schema);
} catch {
  // When two instances turn a new file to WAL at once, SQLite refuses one without waiting.
  await sleep(1000);
  db.exec(schema);
}

const insert = db.prepare("INSERT INTO inbox (id, body) VALUES (?, ?) ON CONFLICT (id) DO NOTHING");

/**
 * Stores an event, and reports whether it is a new one for the worker.
 * @param {string} body the event's JSON, which is kept as it came
 * @returns {boolean}
 */
export function store(body) {
  /** @type {SursaEvent} */
  const event = JSON.parse(body);
  if (event.test || !TYPES.has(event.type)) return false;
  return insert.run(event.id, body).changes > 0;
}
