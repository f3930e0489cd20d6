/**
 * Reads from Sursa's API. It returns null for a 404.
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
  if (response.status === 404) return null;
  if (!response.ok) throw new Error(`GET ${path} answered ${response.status}`);
  return JSON.parse(body);
}
