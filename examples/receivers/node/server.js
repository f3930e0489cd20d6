import express from "express";
import { store } from "./inbox.js";
import { keyOf, verify } from "./verify.js";
import { work } from "./worker.js";

const { SURSA_WEBHOOK_SECRET: secret, SURSA_WEBHOOK_SECRET_PREVIOUS: previous, HOST, PORT } = process.env;
if (!secret) throw new Error("set SURSA_WEBHOOK_SECRET");
const keys = previous ? [keyOf(secret), keyOf(previous)] : [keyOf(secret)];

const app = express();
app.set("env", "production"); // or an error's stack trace is sent to whoever caused it

// Keep this route ahead of any express.json(): the signature covers the raw bytes.
app.post("/sursa", express.raw({ type: "application/json", limit: "10mb" }), (req, res) => {
  if (!Buffer.isBuffer(req.body) || !verify(keys, (name) => req.get(name), req.body)) {
    res.status(400).send("invalid signature or timestamp");
    return;
  }
  try {
    store(req.body.toString());
  } catch (error) {
    console.error("cannot store an event:", error);
    res.sendStatus(503); // Sursa will send it again
    return;
  }
  res.sendStatus(204);
});

app.listen(Number(PORT || 3000), HOST || "127.0.0.1", (error) => {
  if (error) throw error;
});
await work();
