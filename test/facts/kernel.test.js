// The kernel's functions against the same arithmetic written plainly. test/peers compares a whole model with ONNX Runtime.
import assert from "node:assert/strict";
import { test } from "node:test";
import { compiledKernel } from "../../src/facts/vector/bert/encoder.ts";

const memory = new WebAssembly.Memory({ initial: 8 });
const kernel = new WebAssembly.Instance(await compiledKernel(), { env: { memory } }).exports;
const [INPUT, WEIGHTS, OUTPUT, SCRATCH, ADDEND] = [1, 2, 3, 4, 5].map((page) => page * 65_536);
/** An odd count, since tokens are multiplied in pairs. */
const TOKENS = 5;
const WIDTH = 32;

let seed = 1;
function random() {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2 ** 30 - 1;
}
const listOf = (length, make = random) => Array.from({ length }, (_, place) => make(place));
const rowsOf = (count, width, make) => listOf(count, () => listOf(width, make));
const sum = (values) => values.reduce((total, value) => total + value);
const dot = (one, other) => sum(one.map((value, place) => value * other[place]));
const put = (address, rows) => new Float32Array(memory.buffer, address).set(rows.flat());

function assertHolds(address, rows, tolerance) {
  const actual = new Float32Array(memory.buffer, address);
  const worst = Math.max(...rows.flat().map((value, place) => Math.abs(value - actual[place])));
  assert.ok(worst < tolerance, `off by ${worst}`);
}

test("a dense layer", () => {
  const tokens = rowsOf(TOKENS, WIDTH);
  const weights = rowsOf(16, WIDTH, () => Math.round(127 * random()));
  const [scales, biases] = [listOf(16, () => random() / 127), listOf(16)];
  put(INPUT, tokens);
  put(WEIGHTS, [scales, biases]);
  new Int8Array(memory.buffer, WEIGHTS + 2 * 16 * 4).set(weights.flat());
  kernel.project(INPUT, TOKENS, WIDTH, WEIGHTS, 16, OUTPUT, SCRATCH);
  const expected = tokens.map((token) => weights.map((row, place) => dot(token, row) * scales[place] + biases[place]));
  assertHolds(OUTPUT, expected, 2e-3);
});

test("attention, head by head", () => {
  const tokens = rowsOf(TOKENS, 3 * WIDTH, () => 2 * random());
  const size = WIDTH / 2;
  put(INPUT, tokens);
  kernel.attend(INPUT, TOKENS, WIDTH, 2, OUTPUT, SCRATCH);
  const answerOf = (token, head) => {
    const part = (row, which) => row.slice(which * WIDTH + head * size).slice(0, size);
    const shares = tokens.map((other) => Math.exp(dot(part(token, 0), part(other, 1)) / Math.sqrt(size)));
    return listOf(
      size,
      (place) =>
        dot(
          shares,
          tokens.map((other) => part(other, 2)[place]),
        ) / sum(shares),
    );
  };
  assertHolds(
    OUTPUT,
    tokens.flatMap((token) => [answerOf(token, 0), answerOf(token, 1)]),
    1e-5,
  );
});

test("GELU", () => {
  const values = listOf(64, (place) => place / 4 - 8);
  const density = (x) => Math.exp((-x * x) / 2) / Math.sqrt(2 * Math.PI);
  const shareBelow = (x) => 0.5 + (x / 1000) * sum(listOf(1000, (step) => density(((step + 0.5) * x) / 1000)));
  put(INPUT, values);
  kernel.activate(INPUT, values.length);
  assertHolds(
    INPUT,
    values.map((x) => x * shareBelow(x)),
    1e-5,
  );
});

test("adding and normalising", () => {
  const [states, addends, [weights, biases]] = [TOKENS, TOKENS, 2].map((count) => rowsOf(count, WIDTH));
  put(INPUT, states);
  put(ADDEND, addends);
  put(WEIGHTS, [weights, biases]);
  kernel.addAndNormalise(INPUT, ADDEND, TOKENS, WIDTH, WEIGHTS);
  const expected = states.map((state, token) => {
    const added = state.map((value, place) => value + addends[token][place]);
    const centred = added.map((value) => value - sum(added) / WIDTH);
    const spread = Math.sqrt(dot(centred, centred) / WIDTH);
    return centred.map((value, place) => (value / spread) * weights[place] + biases[place]);
  });
  assertHolds(INPUT, expected, 1e-5);
});
