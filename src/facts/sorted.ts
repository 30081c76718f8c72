/** Where a number stands in an ascending list, or would stand. */
export function firstAtLeast(ascending: ArrayLike<number>, wanted: number): number {
  let low = 0;
  for (let high = ascending.length; low < high; ) {
    const middle = (low + high) >> 1;
    if ((ascending[middle] ?? 0) < wanted) low = middle + 1;
    else high = middle;
  }
  return low;
}
