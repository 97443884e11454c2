// Fetching a packed payload. What comes back may be a proxy's error or sign-in page instead, even with status 200.
import { unpack } from "./unpack.js";

// Gives a `payload`, or a `failure` in words, or neither if the server no longer has it because a newer one is coming.
export async function fetchPayload(url) {
  try {
    const reply = await fetch(url);
    if (!reply.ok) return { failure: `the server answered with error ${reply.status}` };
    if (reply.headers.get("Content-Type") !== "application/octet-stream") return { failure: "the server sent a page in its place" };
    const bytes = new Uint8Array(await reply.arrayBuffer());
    return bytes.length ? { payload: unpack(bytes) } : {};
  } catch {
    return { failure: "it did not arrive whole" };
  }
}
