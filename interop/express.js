// Receivers on other people's verifiers, as their users first write them.
// The argument chooses one.
import express from "express";
import { Webhook } from "standardwebhooks";
import Stripe from "stripe";

const secret = process.env.SURSA_WEBHOOK_SECRET ?? "";
const converted = `whsec_${Buffer.from(secret.slice("whsec_".length), "base64url").toString("base64")}`;
const raw = express.raw({ type: "application/json", limit: "1mb" });

/**
 * @param {Webhook} webhook
 * @param {express.Request} req
 * @param {string | Buffer} body
 * @returns {unknown}
 */
const standard = (webhook, req, body) => webhook.verify(body, /** @type {Record<string, string>} */ (req.headers));

/** @type {Record<string, () => [express.RequestHandler, (req: express.Request) => unknown]>} */
const receivers = {
  converted: () => [raw, (req) => standard(new Webhook(converted), req, req.body)],
  unconverted: () => [raw, (req) => standard(new Webhook(secret), req, req.body)],
  "unconverted-at-start": () => {
    const webhook = new Webhook(secret);
    return [raw, (req) => standard(webhook, req, req.body)];
  },
  "json-stringified": () => [express.json(), (req) => standard(new Webhook(converted), req, JSON.stringify(req.body))],
  "json-parsed": () => [express.json(), (req) => standard(new Webhook(converted), req, req.body)],
  stripe: () => [raw, (req) => Stripe.webhooks.constructEvent(req.body, req.get("X-KB-Signature") ?? "", secret)],
};

const [parser, verify] = receivers[process.argv[2]]();

express()
  .post("/sursa", parser, (req, res) => {
    try {
      verify(req);
      res.sendStatus(204);
    } catch (error) {
      res.status(400).type("text").send(process.argv[3] === "silent" ? "" : String(error));
    }
  })
  .listen(Number(process.env.PORT), "127.0.0.1");
