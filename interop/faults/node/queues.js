// Receivers that hand an event to a worker through Redis. table.py says which are correct.
import { flaw, forever, log, openRedis, store, transaction, workOnce } from "./parts.js";

/** @typedef {import("ioredis").Redis} Redis */

/** @type {(job: string) => Promise<void>} */
const handle = (job) => transaction((db) => workOnce(db, JSON.parse(job)));

/** @type {(redis: Redis) => Promise<boolean>} A job stays in "taken" until it is done, and is looked for there first. */
async function takeSafely(redis) {
  const job = (await redis.lindex("taken", 0)) ?? (await redis.blmove("jobs", "taken", "LEFT", "RIGHT", 1));
  if (!job) return false;
  await handle(job);
  await redis.lrem("taken", 1, job);
  return true;
}

/** @type {import("./parts.js").Kinds} */
export const queues = {
  async "redis-queue"() {
    const redis = await openRedis();
    return {
      accept: (event) => redis.rpush("jobs", JSON.stringify(event)),
      work: () => forever(() => takeSafely(redis)),
    };
  },

  // Its timers are far shorter than BullMQ's own.
  async "bullmq-tuned"() {
    const { Queue, Worker } = await import("bullmq");
    const connection = { url: process.env.REDIS_URL, retryStrategy: () => 100 };
    const queue = new Queue("events", { connection: { ...connection, maxRetriesPerRequest: 1 } }).on("error", log);
    const retries = { attempts: 1000, backoff: 200 };
    const timers = { lockDuration: 1000, stalledInterval: 500, maxStalledCount: 1000, runRetryDelay: 200, drainDelay: 1 };
    return {
      accept: (event) => queue.add("event", JSON.stringify(event), { jobId: event.id, ...retries }),
      work: async () => new Worker("events", (job) => handle(job.data), { connection, ...timers }).on("error", log),
    };
  },

  // A consumer group. An entry that is not acknowledged goes to another worker after five minutes.
  async stream() {
    const redis = await openRedis();
    const name = crypto.randomUUID();
    const step = async () => {
      /** @type {any} */
      const claimed = await redis.xautoclaim("events", "workers", name, 300_000, 0, "COUNT", 1);
      /** @type {any} */
      const read = claimed[1][0] ? null : await redis.xreadgroup("GROUP", "workers", name, "COUNT", 1, "BLOCK", 1000, "STREAMS", "events", ">");
      const entry = claimed[1][0] ?? read?.[0][1][0];
      if (!entry) return false;
      await handle(entry[1][1]);
      await redis.xack("events", "workers", entry[0]);
      return true;
    };
    return {
      accept: (event) => redis.xadd("events", "*", "event", JSON.stringify(event)),
      async work() {
        await redis.xgroup("CREATE", "events", "workers", 0, "MKSTREAM").catch((error) => {
          if (!String(error).includes("BUSYGROUP")) throw error;
        });
        if (flaw === "removes-group") {
          const other = await openRedis();
          process.once("SIGTERM", () => other.xgroup("DESTROY", "events", "workers").finally(() => process.exit()));
        }
        await forever(step);
      },
    };
  },

  // A retry finds the row, and so is never queued.
  async "never-queued"() {
    const redis = await openRedis();
    return {
      async accept(event) {
        if (await store(event)) await redis.rpush("jobs", JSON.stringify(event));
      },
      work: () => forever(() => takeSafely(redis)),
    };
  },

  async popped() {
    const redis = await openRedis();
    return {
      accept: (event) => redis.rpush("jobs", JSON.stringify(event)),
      work: () =>
        forever(async () => {
          const popped = await redis.blpop("jobs", 1);
          if (popped) await handle(popped[1]);
          return popped !== null;
        }),
    };
  },
};
