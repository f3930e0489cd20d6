// k6 as a peer that signs: a fresh id and both of Sursa's signatures on every request.
import crypto from "k6/crypto";
import encoding from "k6/encoding";
import http from "k6/http";

const secret = __ENV.SURSA_WEBHOOK_SECRET;
const key = encoding.b64decode(secret.slice("whsec_".length), "rawurl");
const template = open(__ENV.BODY);
const templateId = JSON.parse(template).id;

export const options = { discardResponseBodies: true };

/** @returns {void} */
export default function () {
  const id = "evt_" + String(__VU * 1e9 + __ITER).padStart(32, "0");
  const body = template.replace(templateId, id);
  const timestamp = String(Math.floor(Date.now() / 1000));
  http.post(__ENV.URL, body, {
    headers: {
      "Content-Type": "application/json",
      "webhook-id": id,
      "webhook-timestamp": timestamp,
      "webhook-signature": "v1," + crypto.hmac("sha256", key, `${id}.${timestamp}.${body}`, "base64"),
      "X-KB-Signature": `t=${timestamp},v1=` + crypto.hmac("sha256", secret, `${timestamp}.${body}`, "hex"),
      "X-KB-Event-Id": id,
      "X-KB-Event": "card.published",
      "X-KB-Delivery": String(__ITER),
      "X-KB-Attempt": "1",
      "X-KB-Sequence": String(__ITER),
    },
  });
}
