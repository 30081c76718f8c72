// The arithmetic of a BERT layer, in AssemblyScript for its SIMD. `npx tsx scripts/kernel.ts` compiles it to kernel.ts.
// Arguments of type usize are addresses. A token is a row of f32, and every width is a multiple of 8.

/** With weights up to 127, a row of 4,096 products still fits 32 bits. */
const INPUT_RANGE: f32 = 4095;

function total(lanes: v128): f32 {
  const pairs = f32x4.add(lanes, f32x4.shuffle(lanes, lanes, 2, 3, 0, 1));
  return f32x4.extract_lane(pairs, 0) + f32x4.extract_lane(pairs, 1);
}

/** Turns a row into whole numbers of 16 bits, and answers what one of them is worth. */
function quantise(row: usize, width: usize, target: usize): f32 {
  let lanes = f32x4.splat(1e-9);
  for (let at: usize = 0; at < width * 4; at += 16) lanes = f32x4.pmax(lanes, f32x4.abs(v128.load(row + at)));
  lanes = f32x4.pmax(lanes, f32x4.shuffle(lanes, lanes, 2, 3, 0, 1));
  const largest = max(f32x4.extract_lane(lanes, 0), f32x4.extract_lane(lanes, 1));
  const scale = f32x4.splat(INPUT_RANGE / largest);
  for (let at: usize = 0; at < width * 4; at += 32) {
    const low = i32x4.trunc_sat_f32x4_s(f32x4.nearest(f32x4.mul(v128.load(row + at), scale)));
    const high = i32x4.trunc_sat_f32x4_s(f32x4.nearest(f32x4.mul(v128.load(row + at, 16), scale)));
    v128.store(target + at / 2, i16x8.narrow_i32x4_s(low, high));
  }
  return largest / INPUT_RANGE;
}

/** The total of each of four sums, a lane each. */
function totals(a: v128, b: v128, c: v128, d: v128): v128 {
  const ab = i32x4.add(i32x4.shuffle(a, b, 0, 4, 1, 5), i32x4.shuffle(a, b, 2, 6, 3, 7));
  const cd = i32x4.add(i32x4.shuffle(c, d, 0, 4, 1, 5), i32x4.shuffle(c, d, 2, 6, 3, 7));
  return f32x4.convert_i32x4_s(i32x4.add(i32x4.shuffle(ab, cd, 0, 1, 4, 5), i32x4.shuffle(ab, cd, 2, 3, 6, 7)));
}

/** Two quantised tokens times four rows of weights: eight sums stay in registers, and each load serves several. */
function multiplyBlock(tokens: usize, rows: usize, width: usize, first: usize, second: usize): void {
  let a0 = i32x4.splat(0), a1 = a0, a2 = a0, a3 = a0;
  let b0 = a0, b1 = a0, b2 = a0, b3 = a0;
  for (const end = rows + width; rows < end; rows += 8, tokens += 16) {
    const a = v128.load(tokens);
    const b = v128.load(tokens + width * 2);
    let weights = v128.load8x8_s(rows);
    a0 = i32x4.add(a0, i32x4.dot_i16x8_s(a, weights));
    b0 = i32x4.add(b0, i32x4.dot_i16x8_s(b, weights));
    weights = v128.load8x8_s(rows + width);
    a1 = i32x4.add(a1, i32x4.dot_i16x8_s(a, weights));
    b1 = i32x4.add(b1, i32x4.dot_i16x8_s(b, weights));
    weights = v128.load8x8_s(rows + width * 2);
    a2 = i32x4.add(a2, i32x4.dot_i16x8_s(a, weights));
    b2 = i32x4.add(b2, i32x4.dot_i16x8_s(b, weights));
    weights = v128.load8x8_s(rows + width * 3);
    a3 = i32x4.add(a3, i32x4.dot_i16x8_s(a, weights));
    b3 = i32x4.add(b3, i32x4.dot_i16x8_s(b, weights));
  }
  v128.store(first, totals(a0, a1, a2, a3));
  v128.store(second, totals(b0, b1, b2, b3));
}

/**
 * A dense layer. `matrix` is a scale for each output, a bias for each, and a row of bytes for each.
 * An odd token is paired with whatever follows it, so `output` and `scratch` need room for one more.
 */
export function project(input: usize, count: usize, width: usize, matrix: usize, outputs: usize, output: usize, scratch: usize): void {
  const rowBytes = outputs * 4;
  const quantised = scratch + count * 4;
  for (let token: usize = 0; token < count; token++) {
    f32.store(scratch + token * 4, quantise(input + token * width * 4, width, quantised + token * width * 2));
  }
  for (let row: usize = 0; row < outputs; row += 4) {
    for (let token: usize = 0; token < count; token += 2) {
      const target = output + token * rowBytes + row * 4;
      multiplyBlock(quantised + token * width * 2, matrix + rowBytes * 2 + row * width, width, target, target + rowBytes);
    }
  }
  for (let token: usize = 0; token < count; token++, output += rowBytes) {
    const worth = v128.load32_splat(scratch + token * 4);
    for (let at: usize = 0; at < rowBytes; at += 16) {
      const product = f32x4.mul(f32x4.mul(v128.load(output + at), worth), v128.load(matrix + at));
      v128.store(output + at, f32x4.add(product, v128.load(matrix + rowBytes + at)));
    }
  }
}

/** One head's answer for one token. `keys` and `values` are the first token's, and `stride` leads to the next. */
function attendOnce(query: usize, keys: usize, values: usize, count: usize, stride: usize, bytes: usize, output: usize, scores: usize): void {
  let best: f32 = -Infinity;
  for (let other: usize = 0; other < count; other++, keys += stride) {
    let sum = f32x4.splat(0);
    for (let at: usize = 0; at < bytes; at += 16) sum = f32x4.add(sum, f32x4.mul(v128.load(query + at), v128.load(keys + at)));
    const score = total(sum) / sqrt(<f32>(bytes / 4));
    f32.store(scores + other * 4, score);
    if (score > best) best = score;
  }
  let whole: f32 = 0;
  for (let other: usize = 0; other < count; other++) {
    // Far smaller shares would be denormal numbers, which are slow.
    const share = Mathf.exp(max(f32.load(scores + other * 4) - best, -40));
    f32.store(scores + other * 4, share);
    whole += share;
  }
  for (let at: usize = 0; at < bytes; at += 16) {
    let sum = f32x4.splat(0);
    for (let other: usize = 0; other < count; other++) {
      sum = f32x4.add(sum, f32x4.mul(v128.load32_splat(scores + other * 4), v128.load(values + other * stride + at)));
    }
    v128.store(output + at, f32x4.div(sum, f32x4.splat(whole)));
  }
}

/** Self-attention. A row of `input` is a token's query, key and value. */
export function attend(input: usize, count: usize, width: usize, heads: usize, output: usize, scratch: usize): void {
  const rowBytes = width * 4;
  const headBytes = rowBytes / heads;
  for (let head: usize = 0; head < rowBytes; head += headBytes) {
    const keys = input + rowBytes + head;
    for (let token: usize = 0; token < count; token++) {
      const query = input + token * rowBytes * 3 + head;
      attendOnce(query, keys, keys + rowBytes, count, rowBytes * 3, headBytes, output + token * rowBytes + head, scratch);
    }
  }
}

function step(sum: v128, x: v128, coefficient: f32): v128 {
  return f32x4.add(f32x4.mul(sum, x), f32x4.splat(coefficient));
}

/** GELU in place, with erf by formula 7.1.28 of Abramowitz and Stegun. */
export function activate(values: usize, count: usize): void {
  for (const end = values + count * 4; values < end; values += 16) {
    const value = v128.load(values);
    const size = f32x4.abs(value);
    const x = f32x4.pmin(f32x4.mul(size, f32x4.splat(Mathf.SQRT1_2)), f32x4.splat(5));
    let power = step(step(step(f32x4.splat(0.0000430638), x, 0.0002765672), x, 0.0001520143), x, 0.0092705272);
    power = step(step(step(power, x, 0.0422820123), x, 0.0705230784), x, 1);
    for (let squaring = 0; squaring < 4; squaring++) power = f32x4.mul(power, power);
    v128.store(values, f32x4.mul(f32x4.splat(0.5), f32x4.sub(f32x4.add(value, size), f32x4.div(size, power))));
  }
}

/** Adds `addend` to `state`, and normalises each token. `norm` is a weight for each place, and then a bias for each. */
export function addAndNormalise(state: usize, addend: usize, count: usize, width: usize, norm: usize): void {
  const rowBytes = width * 4;
  for (let token: usize = 0; token < count; token++, state += rowBytes, addend += rowBytes) {
    let sum = f32x4.splat(0);
    let squares = f32x4.splat(0);
    for (let at: usize = 0; at < rowBytes; at += 16) {
      const value = f32x4.add(v128.load(state + at), v128.load(addend + at));
      v128.store(state + at, value);
      sum = f32x4.add(sum, value);
      squares = f32x4.add(squares, f32x4.mul(value, value));
    }
    const mean = total(sum) / <f32>width;
    const scale = f32x4.splat(1 / sqrt<f32>(max<f32>(total(squares) / <f32>width - mean * mean, 1e-12)));
    for (let at: usize = 0; at < rowBytes; at += 16) {
      const standard = f32x4.mul(f32x4.sub(v128.load(state + at), f32x4.splat(mean)), scale);
      v128.store(state + at, f32x4.add(f32x4.mul(standard, v128.load(norm + at)), v128.load(norm + rowBytes + at)));
    }
  }
}
