/** What a term is worth when `holding` of `total` texts have it: BM25's IDF, in the form that stays above zero. */
export function idf(holding: number, total: number): number {
  return Math.log(1 + (Math.max(total - holding, 0) + 0.5) / (holding + 0.5));
}
