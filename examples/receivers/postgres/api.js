/**
 * Reads from Sursa's API. Any answer but a 2xx is an error, with the status as its cause.
 * @param {string} path
 * @returns {Promise<unknown>}
 */
export async function get(path) {
  const { SURSA_API_URL: url, SURSA_API_KEY: key } = process.env;
  if (!url || !key) throw new Error("set SURSA_API_URL and SURSA_API_KEY");
  const response = await fetch(url + path, {
    headers: { Authorization: `Bearer ${key}` },
    signal: AbortSignal.timeout(10_000),
  });
  const body = await response.text();
  if (!response.ok) throw new Error(`GET ${path} answered ${response.status}`, { cause: response.status });
  return JSON.parse(body);
}

/**
 * Returns a card as it is now, or null if Sursa no longer has it.
 * @param {string} id
 * @returns {Promise<unknown>}
 */
export async function getCard(id) {
  try {
    return await get(`/v1/cards/${encodeURIComponent(id)}`);
  } catch (error) {
    if (!(error instanceof Error) || error.cause !== 404) throw error;
    // A wrong SURSA_API_URL gives 404 too, so believe it only if the feed is there.
    await get("/v1/webhook-events?limit=1");
    return null;
  }
}
