// Runs the receiver that KIND names: its web process, or with an argument its "worker" or its "setup".
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { keyOf, verify } from "../../../examples/receivers/postgres/verify.js";
import { inboxes } from "./inboxes.js";
import { inline } from "./inline.js";
import { libraries } from "./libraries.js";
import { queues } from "./queues.js";

/**
 * @param {import("./parts.js").Receiver} receiver
 * @returns {void}
 */
function serve(receiver) {
  const keys = [keyOf(process.env.SURSA_WEBHOOK_SECRET ?? "")];
  createServer(async (req, res) => {
    /** @param {number} status */
    const answer = (status) => {
      if (!res.headersSent) res.writeHead(status).end();
    };
    try {
      const body = await buffer(req);
      if (!verify(keys, (name) => req.headers[name]?.toString(), body)) return answer(400);
      await receiver.accept(JSON.parse(body.toString()), answer);
      answer(204);
    } catch (error) {
      console.error(String(error));
      answer(500);
    }
  }).listen(Number(process.env.PORT), "127.0.0.1");
}

const kinds = { ...inline, ...inboxes, ...queues, ...libraries };
const build = kinds[process.env.KIND ?? ""];
if (!build) throw new Error(`set KIND to one of: ${Object.keys(kinds).join(", ")}`);
const receiver = await build();
if (process.argv[2] === "setup") {
  await receiver.setup?.();
  process.exit();
} else if (process.argv[2] !== "worker") serve(receiver);
else if (receiver.work) await receiver.work();
else throw new Error(`${process.env.KIND} has no worker`);
