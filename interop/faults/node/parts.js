// What the receivers are built of. Each part is correct.
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";

/** @typedef {{id: string, type: string, created_at: string, sequence: number, object: {id: string}, data?: {card?: unknown}}} Event */
/** @typedef {pg.Pool | pg.ClientBase} Database */
/**
 * @typedef {object} Receiver
 * @property {(event: Event, answer: (status: number) => void) => Promise<unknown>} accept
 *   Unless it answers by itself, the answer is 204 when it returns and 500 when it throws.
 * @property {() => Promise<unknown>} [work] the worker process
 * @property {() => Promise<unknown>} [setup] makes a library's tables
 */
/** @typedef {Record<string, () => Receiver | Promise<Receiver>>} Kinds */

/** The mistake to make, in a receiver that has several twins. */
export const flaw = process.env.FLAW;

export const settings = { connectionString: process.env.DATABASE_URL, connectionTimeoutMillis: 5000 };

/** @type {(error: unknown) => void} */
export const log = (error) => console.error(String(error));

/** @type {(limits?: pg.PoolConfig) => pg.Pool} */
export function openPool(limits) {
  // The pool reports a broken connection that is idle, and one that is in use reports itself.
  return new pg.Pool({ ...settings, ...limits }).on("error", log).on("connect", (client) => client.on("error", log));
}

export const pool = openPool();

/** @type {() => Promise<import("ioredis").Redis>} */
export async function openRedis() {
  const { Redis } = await import("ioredis"); // only where it is used, so that the others start sooner
  return new Redis(process.env.REDIS_URL ?? "", { maxRetriesPerRequest: 1, retryStrategy: () => 100 }).on("error", log);
}

/** @type {<T>(db: pg.ClientBase, steps: (db: Database) => Promise<T>) => Promise<T>} */
export async function commit(db, steps) {
  await db.query("begin");
  try {
    const result = await steps(db);
    await db.query("commit");
    return result;
  } catch (error) {
    await db.query("rollback").catch(log);
    throw error;
  }
}

/** @type {<T>(steps: (db: Database) => Promise<T>, from?: pg.Pool) => Promise<T>} */
export async function transaction(steps, from = pool) {
  const db = await from.connect();
  try {
    return await commit(db, steps);
  } finally {
    db.release();
  }
}

/** @type {(db: Database, event: Event) => Promise<unknown>} */
export function doWork(db, event) {
  return db.query("insert into effects values ($1, $2, $3, $4)", [event.id, event.object.id, event.created_at, event.sequence]);
}

/** @type {(db: Database, event: Event) => Promise<boolean>} whether it is new */
export async function markSeen(db, event) {
  const { rowCount } = await db.query("insert into seen values ($1) on conflict do nothing", [event.id]);
  return rowCount === 1;
}

/** @type {(db: Database, event: Event) => Promise<void>} */
export async function workOnce(db, event) {
  if (await markSeen(db, event)) await doWork(db, event);
}

/** @type {(event: Event) => Promise<boolean>} whether it is new */
export async function store(event) {
  const { rowCount } = await pool.query("insert into inbox values ($1, $2) on conflict do nothing", [event.id, JSON.stringify(event)]);
  return rowCount === 1;
}

/** @type {(event: Event, headers?: Record<string, string>) => Promise<number>} the answer's status */
export async function post(event, headers = {}) {
  const response = await fetch(process.env.CHAT_URL ?? "", {
    method: "POST",
    headers: { "Content-Type": "application/json", ...headers },
    body: JSON.stringify({ text: `${event.type} ${event.id}` }),
    signal: AbortSignal.timeout(8000),
  });
  await response.arrayBuffer();
  return response.status;
}

/** @type {(event: Event, headers?: Record<string, string>) => Promise<void>} */
export async function call(event, headers) {
  const status = await post(event, headers);
  if (status >= 300) throw new Error(`the chat service answered ${status}`);
}

/** @type {(event: Event) => Promise<void>} */
export const callWithKey = (event) => call(event, { "Idempotency-Key": event.id });

/** @type {(db: Database, event: Event) => Promise<void>} unless the one that it holds is newer */
export async function saveCard(db, event) {
  await db.query(
    `insert into cards values ($1, $2, $3, $4) on conflict (id) do update
     set created_at = excluded.created_at, sequence = excluded.sequence, card = excluded.card
     where (cards.created_at, cards.sequence) < (excluded.created_at, excluded.sequence)`,
    [event.object.id, event.created_at, event.sequence, JSON.stringify(event.data?.card ?? null)],
  );
}

/** @type {(db: Database, event: Event) => Promise<void>} saves the card, and then calls the chat if there is one, or adds a row */
export async function apply(db, event) {
  if (!event.type.startsWith("card.")) return;
  await saveCard(db, event);
  await (process.env.CHAT_URL ? callWithKey(event) : doWork(db, event));
}

/** @type {(step: () => Promise<boolean>) => Promise<never>} until a step throws; a step says whether it found work */
export async function poll(step) {
  for (;;) {
    const found = await step();
    if (!found) await sleep(25);
  }
}

/** @type {(step: () => Promise<boolean>) => Promise<never>} */
export async function forever(step) {
  for (;;) {
    await poll(step).catch(log);
    await sleep(200);
  }
}
