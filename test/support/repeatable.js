import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import timers from "node:timers/promises";

/** Later than any file's real time, so that no stamp is too fresh to trust. */
const START = Date.UTC(2090, 0, 1);

/** Until the test ends, chance follows from the seed, and time passes only by `sleep` and by the function returned. */
export function makeRepeatable(t, seed) {
  let draws = 0;
  const randomBytes = (length) =>
    crypto.createHash("shake256", { outputLength: length }).update(`${seed} ${draws++}`).digest();
  t.mock.method(crypto, "randomBytes", randomBytes);
  t.mock.method(globalThis.crypto, "getRandomValues", (array) => {
    randomBytes(array.byteLength).copy(new Uint8Array(array.buffer, array.byteOffset));
    return array;
  });
  // No timer fires, as it would race with the work that it waits beside.
  t.mock.timers.enable({ apis: ["Date", "setTimeout"], now: START });
  const pass = (milliseconds) => t.mock.timers.setTime(Date.now() + milliseconds);
  const { setTimeout } = timers;
  timers.setTimeout = async () => pass(100);
  syncBuiltinESMExports();
  t.after(() => {
    timers.setTimeout = setTimeout;
    t.mock.reset();
    syncBuiltinESMExports();
  });
  return pass;
}
