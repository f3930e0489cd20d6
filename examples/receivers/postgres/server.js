// The web process: it verifies a delivery, stores it, and only then answers.
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { pool, store } from "./inbox.js";
import { keyOf, verify } from "./verify.js";

const MAX_BODY = 10 << 20;

const { SURSA_WEBHOOK_SECRET: secret, SURSA_WEBHOOK_SECRET_PREVIOUS: previous, HOST, PORT } = process.env;
if (!secret) throw new Error("set SURSA_WEBHOOK_SECRET");
const keys = previous ? [keyOf(secret), keyOf(previous)] : [keyOf(secret)];

/**
 * @param {import("node:http").IncomingMessage} req
 * @returns {Promise<number>} the status to answer with
 */
async function receive(req) {
  if (req.method !== "POST" || req.url !== "/sursa") return 404;
  if (!req.headers["content-length"]) return 411;
  if (Number(req.headers["content-length"]) > MAX_BODY) return 413;
  const body = await buffer(req); // the signature covers the raw bytes
  if (!verify(keys, (name) => req.headers[name]?.toString(), body)) return 400;
  await store(body.toString());
  return 204;
}

const server = createServer(async (req, res) => {
  try {
    res.statusCode = await receive(req);
  } catch (error) {
    console.error("cannot store an event:", error);
    res.statusCode = 503; // Sursa will send it again
  }
  res.end();
});
server.listen(Number(PORT || 3000), HOST || "127.0.0.1");

// A deployment lets the requests in hand finish.
process.once("SIGTERM", () => server.close(() => pool.end()));
