import pg from "pg";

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

// A new row wakes the workers.
const INSERT = `
  WITH added AS (INSERT INTO inbox (id, body) VALUES ($1, $2) ON CONFLICT (id) DO NOTHING RETURNING id)
  SELECT pg_notify('inbox', '') FROM added`;

if (!process.env.DATABASE_URL) throw new Error("set DATABASE_URL");

// The two limits add up to less than the 10 s that Sursa waits for an answer.
export const pool = new pg.Pool({
  connectionString: process.env.DATABASE_URL,
  connectionTimeoutMillis: 3000,
  query_timeout: 5000,
});
// Without a listener, an idle connection that breaks ends the process.
pool.on("error", (error) => console.error("lost an idle connection:", error.message));

/**
 * Stores an event, and reports whether it is a new one for the worker.
 * @param {string} body the event's JSON, which is kept as it came
 * @returns {Promise<boolean>}
 */
export async function store(body) {
  /** @type {SursaEvent} */
  const event = JSON.parse(body);
  if (event.test || !TYPES.has(event.type)) return false;
  const { rowCount } = await pool.query(INSERT, [event.id, body]);
  return rowCount === 1;
}
