// Receivers on queue libraries, whose timers are left as they come. Each is correct unless FLAW names a mistake.
import { setTimeout as sleep } from "node:timers/promises";
import { apply, flaw, log, markSeen, openRedis, pool, transaction } from "./parts.js";

/** @typedef {import("./parts.js").Event} Event */
/** @typedef {import("./parts.js").Database} Database */

/** @type {(event: Event, enqueue: (db: Database, number: string) => Promise<unknown>) => Promise<void>} in one transaction */
function storeAndQueue(event, enqueue) {
  return transaction(async (db) => {
    const { rows } = await db.query("insert into inbox values ($1, $2) on conflict do nothing returning number", [event.id, JSON.stringify(event)]);
    if (rows.length > 0) await enqueue(db, rows[0].number);
  });
}

/** @type {(job: any) => Promise<void>} The job holds only the number of a row in the inbox. */
function finishRow(job) {
  return transaction(async (db) => {
    const { rows } = await db.query("update inbox set status = 'done' where number = $1 and status = 'new' returning body", [job.number]);
    if (rows.length > 0) await apply(db, JSON.parse(rows[0].body));
  });
}

/** @type {import("./parts.js").Kinds} */
export const libraries = {
  async bullmq() {
    const { Queue, Worker } = await import("bullmq");
    const connection = { url: process.env.REDIS_URL };
    const queue = new Queue("events", { connection }).on("error", log);
    const attempts = flaw?.endsWith("gives-up") ? 4 : 20; // the fourth comes after seven seconds
    const retries = flaw === "one-attempt" ? {} : { attempts, backoff: { type: "exponential", delay: 1000 } };

    /** @type {(event: Event) => Promise<void>} */
    let handle = (event) =>
      transaction(async (db) => {
        if (flaw === "slow-and-gives-up") await db.query("select pg_sleep(0.3)");
        if (await markSeen(db, event)) await apply(db, event);
      });
    if (flaw === "keys-expire") {
      const redis = await openRedis();
      handle = async (event) => {
        if (await redis.exists(`done:${event.id}`)) return;
        await transaction((db) => apply(db, event));
        await redis.set(`done:${event.id}`, 1, "EX", 300);
      };
    }
    return {
      accept: (event) => queue.add("event", event, { ...retries, removeOnComplete: true }),
      async work() {
        const worker = new Worker("events", (job) => handle(job.data), { connection }).on("error", log);
        process.once("SIGTERM", () => worker.close().then(() => process.exit()));
      },
    };
  },

  async "pg-boss"() {
    const { default: PgBoss } = await import("pg-boss");
    const boss = new PgBoss(process.env.DATABASE_URL ?? "").on("error", log);
    process.on("unhandledRejection", log); // pg-boss does not wait for the statement that ends a job
    await boss.start();
    return {
      setup: () => boss.createQueue("events"),
      accept: (event) =>
        storeAndQueue(event, (db, number) => {
          const through = flaw === "before-commit" ? pool : db;
          return boss.send("events", { number }, { retryLimit: 20, retryBackoff: true, db: { executeSql: (text, values) => through.query(text, values) } });
        }),
      work: () => boss.work("events", ([job]) => finishRow(job.data)),
    };
  },

  graphile() {
    /** @type {(event: Event) => Promise<void>} */
    const accept = (event) => storeAndQueue(event, (db, number) => db.query("select graphile_worker.add_job('event', $1)", [{ number }]));
    return {
      setup: async () => (await import("graphile-worker")).runMigrations({}),
      accept(event, answer) {
        if (flaw === "answers-early") answer(204);
        return accept(event);
      },
      // The runner ends when it cannot record how a job went. On SIGTERM it ends the process itself.
      async work() {
        process.on("unhandledRejection", log); // it does not wait for the statement that ends a job
        const { run } = await import("graphile-worker");
        for (;;) {
          await run({ taskList: { event: finishRow } }).then((runner) => runner.promise).catch(log);
          await sleep(1000);
        }
      },
    };
  },
};
