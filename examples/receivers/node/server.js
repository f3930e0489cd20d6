import express from "express";
import { store } from "./inbox.js";
import { keyOf, verify } from "./verify.js";
import { work } from "./worker.js";

const { SURSA_WEBHOOK_SECRET: secret, SURSA_WEBHOOK_SECRET_PREVIOUS: previous, HOST, PORT } = process.env;
if (!secret) throw new Error("set SURSA_WEBHOOK_SECRET");
const keys = previous ? [keyOf(secret), keyOf(previous)] : [keyOf(secret)];

const app = express();

// Keep this route ahead of any express.json(): the signature covers the raw bytes.
app.post("/sursa", express.raw({ type: "application/json", limit: "10mb" }), (req, res) => {
  if (!Buffer.isBuffer(req.body) || !verify(keys, (name) => req.get(name), req.body)) {
    res.status(400).send("invalid signature or timestamp");
    return;
  }
  const event = JSON.parse(req.body.toString());
  try {
    store(event);
  } catch (error) {
    console.error("cannot store an event:", error);
    res.set("Retry-After", "60").sendStatus(503);
    return;
  }
  res.sendStatus(204);
});

app.listen(Number(PORT || 3000), HOST || "127.0.0.1", (error) => {
  if (error) throw error;
});
await work();
