import { createHmac, timingSafeEqual } from "node:crypto";

const TOLERANCE_S = 5 * 60;

/**
 * Sursa's secrets are base64url, which stock Standard Webhooks libraries misread.
 * @param {string} secret
 * @returns {Buffer}
 */
export function keyOf(secret) {
  const encoded = /^whsec_([\w+/-]{2,})=*$/.exec(secret.trim())?.[1];
  if (!encoded) throw new Error("a webhook secret is whsec_ followed by base64url");
  return Buffer.from(encoded, "base64url");
}

/**
 * During a rotation there are two keys and two signatures: any match will do.
 * @param {Buffer[]} keys
 * @param {(name: string) => string | undefined} header
 * @param {Buffer} body the bytes as they arrived
 * @returns {boolean}
 */
export function verify(keys, header, body) {
  const id = header("webhook-id");
  const timestamp = header("webhook-timestamp") ?? "";
  if (!id || !/^\d+$/.test(timestamp)) return false;
  if (Math.abs(Date.now() / 1000 - Number(timestamp)) > TOLERANCE_S) return false;

  const signatures = (header("webhook-signature") ?? "").split(" ").map((s) => Buffer.from(s));
  return keys.some((key) => {
    const mac = createHmac("sha256", key).update(`${id}.${timestamp}.`).update(body);
    const right = Buffer.from(`v1,${mac.digest("base64")}`);
    // timingSafeEqual throws if the lengths, in bytes, differ.
    return signatures.some((given) => given.length === right.length && timingSafeEqual(given, right));
  });
}
