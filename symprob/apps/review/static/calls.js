// Requests to the server. Addresses are relative, since the page's own holds the secret.

/** The reply's JSON. A failure is an `Error` in words for the reviewer, with the `status` if there was a reply. */
export async function call(address, body) {
  let response;
  try {
    response = await fetch(address, body === undefined ? {} : { method: "POST", body: JSON.stringify(body) });
  } catch {
    throw new Error("symprob has stopped; run the command again, and open the address that it prints");
  }
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response.json();
}
