export const FACT_ACTIONS = {};
