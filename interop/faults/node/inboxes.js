// Receivers that store an event in PostgreSQL, for a worker to find. table.py says which are correct.
import { call, callWithKey, doWork, forever, log, poll, pool, post, saveCard, store, transaction } from "./parts.js";

/** @typedef {import("./parts.js").Event} Event */
/** @typedef {import("./parts.js").Database} Database */

const WAITING = "from inbox where status = 'new' and due_at <= now() order by due_at limit 1";
const DUE = `${WAITING} for update skip locked`;
const NEXT = `select body ${DUE}`;
const LEASE = `update inbox set due_at = now() + interval '1 s' where id = (select id ${DUE}) returning body`;
const START = `update inbox set status = 'processing' where id = (select id ${DUE}) returning body`;

/** @type {(db: Database, sql: string, handle: (event: Event) => Promise<unknown>) => Promise<boolean>} whether sql found one */
async function take(db, sql, handle) {
  const { rows } = await db.query(sql);
  if (rows.length === 0) return false;
  await handle(JSON.parse(rows[0].body));
  return true;
}

/** @type {(db: Database, event: Event) => Promise<boolean>} whether it was still to do */
async function markDone(db, event) {
  const { rowCount } = await db.query("update inbox set status = 'done' where id = $1 and status <> 'done'", [event.id]);
  return rowCount === 1;
}

/** @type {(event: Event) => Promise<void>} */
function finish(event) {
  return transaction(async (db) => {
    if (await markDone(db, event)) await doWork(db, event);
  });
}

/** @type {(handle: (db: Database, event: Event) => Promise<unknown>) => Promise<boolean>} holding the row's lock throughout */
function takeLocked(handle) {
  return transaction((db) =>
    take(db, NEXT, async (event) => {
      await handle(db, event);
      await markDone(db, event);
    }),
  );
}

/** @type {(send: (event: Event) => Promise<unknown>) => Promise<boolean>} An event whose call fails holds up no other. */
function takeAndCall(send) {
  return transaction((db) =>
    take(db, NEXT, (event) =>
      send(event).then(
        () => markDone(db, event),
        () => db.query("update inbox set due_at = now() + interval '1 s' where id = $1", [event.id]),
      ),
    ),
  );
}

/** @type {(step: () => Promise<boolean>) => import("./parts.js").Receiver} */
const withWorker = (step) => ({ accept: store, work: () => forever(step) });

/** @type {import("./parts.js").Kinds} */
export const inboxes = {
  inbox: () => withWorker(() => takeLocked(doWork)),

  lease: () => withWorker(() => take(pool, LEASE, finish)),

  "idempotent-call": () => withWorker(() => takeAndCall(callWithKey)),

  // Every event of a card is saved, and only one type is announced.
  "calls-for-one-type": () =>
    withWorker(() =>
      takeAndCall(async (event) => {
        if (event.type.startsWith("card.")) await saveCard(pool, event);
        if (event.type === "card.verified") await callWithKey(event);
      }),
    ),

  "card-error-ignored": () =>
    withWorker(() =>
      takeAndCall(async (event) => {
        if (event.type.startsWith("card.")) await saveCard(pool, event).catch(log);
        await callWithKey(event);
      }),
    ),

  // An event whose call is refused stays at the head of the queue.
  blocked: () => withWorker(() => takeLocked((_, event) => callWithKey(event))),

  // Correct with one worker.
  unlocked: () =>
    withWorker(() =>
      transaction((db) =>
        take(db, `select body ${WAITING}`, async (event) => {
          await doWork(db, event);
          await markDone(db, event);
        }),
      ),
    ),

  "left-processing": () => withWorker(() => take(pool, START, finish)),

  "failed-marked-done": () =>
    withWorker(() =>
      take(pool, NEXT, async (event) => {
        await finish(event).catch(log);
        await markDone(pool, event);
      }),
    ),

  // The loop is in the web process, which outlives it.
  "loop-ends"() {
    poll(() => takeLocked(doWork)).catch(log);
    return { accept: store };
  },

  "status-ignored": () => withWorker(() => takeLocked((_, event) => post(event, { "Idempotency-Key": event.id }))),

  "called-twice": () =>
    withWorker(() =>
      takeAndCall(async (event) => {
        await call(event);
        await call(event);
      }),
    ),

  repeats: () =>
    withWorker(() =>
      take(pool, NEXT, async (event) => {
        await doWork(pool, event);
        await markDone(pool, event);
      }),
    ),

  "repeats-call": () => withWorker(() => takeAndCall(call)),
};
