// Receivers that do the work before they answer. table.py says which are correct.
import pg from "pg";
import { call, callWithKey, commit, doWork, log, markSeen, openPool, openRedis, pool, settings, transaction, workOnce } from "./parts.js";

/** @type {(event: import("./parts.js").Event) => Promise<void>} */
const handle = (event) => transaction((db) => workOnce(db, event));

/** @type {import("./parts.js").Kinds} */
export const inline = {
  transaction: () => ({ accept: handle }),

  "no-pool": () => ({
    async accept(event) {
      const db = new pg.Client(settings).on("error", log);
      try {
        await db.connect();
        await commit(db, () => workOnce(db, event));
      } finally {
        await db.end();
      }
    },
  }),

  swallow: () => ({ accept: (event) => handle(event).catch(log) }),

  gone: () => ({ accept: (event, answer) => handle(event).catch(() => answer(410)) }),

  "answer-before-commit": () => ({
    accept: (event, answer) =>
      transaction(async (db) => {
        await workOnce(db, event);
        answer(204);
      }),
  }),

  "seen-apart": () => ({ accept: (event) => workOnce(pool, event) }),

  async "seen-in-redis"() {
    const redis = await openRedis();
    return {
      async accept(event) {
        if (await redis.set(`seen:${event.id}`, 1, "NX")) await doWork(pool, event);
      },
    };
  },

  // An error frees the claim, and a kill does not.
  async "claim-kept"() {
    const redis = await openRedis();
    return {
      async accept(event) {
        const claimed = await redis.set(`claim:${event.id}`, 1, "NX");
        if (!claimed) return;
        try {
          await handle(event);
        } catch (error) {
          await redis.del(`claim:${event.id}`);
          throw error;
        }
      },
    };
  },

  async "never-reopened"() {
    const db = new pg.Client(settings).on("error", log);
    await db.connect();
    // One statement, since requests share the connection and so cannot have transactions of their own.
    const sql = `with added as (insert into seen values ($1) on conflict do nothing returning id)
      insert into effects select id, $2, $3, $4 from added`;
    return { accept: (event) => db.query(sql, [event.id, event.object.id, event.created_at, event.sequence]) };
  },

  "never-returned"() {
    const small = openPool({ max: 2, connectionTimeoutMillis: 1500 });
    return {
      async accept(event) {
        const db = await small.connect();
        await commit(db, () => workOnce(db, event));
        db.release(); // not reached after an error
      },
    };
  },

  // Nothing listens for "error", so a broken connection ends the process.
  dies() {
    const unguarded = new pg.Pool(settings);
    return { accept: (event) => transaction((db) => workOnce(db, event), unguarded) };
  },

  "ids-in-memory"() {
    /** @type {Map<string, Promise<unknown>>} */
    const begun = new Map();
    return {
      async accept(event) {
        if (!begun.has(event.id)) begun.set(event.id, doWork(pool, event));
        await begun.get(event.id)?.catch((error) => {
          begun.delete(event.id);
          throw error;
        });
      },
    };
  },

  // Correct with one process, whose requests take turns.
  "lock-in-memory"() {
    let last = Promise.resolve();
    return {
      accept(event) {
        const turn = last.then(async () => {
          const { rowCount } = await pool.query("select from effects where event_id = $1", [event.id]);
          if (rowCount === 0) await doWork(pool, event);
        });
        last = turn.catch(log);
        return turn;
      },
    };
  },

  "waits-for-call": () => ({
    accept: (event) =>
      transaction(async (db) => {
        if (await markSeen(db, event)) await callWithKey(event);
      }),
  }),

  "call-before-dedupe": () => ({
    async accept(event) {
      await call(event);
      await markSeen(pool, event);
    },
  }),
};
