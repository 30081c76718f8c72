import type { Action } from "./define.js";
import { DOCUMENT_ACTIONS } from "./document-table.js";
import { FACT_ACTIONS } from "./fact-table.js";
import { SNAPSHOT_ACTIONS } from "./snapshot-table.js";

export const ACTIONS = { ...DOCUMENT_ACTIONS, ...SNAPSHOT_ACTIONS, ...FACT_ACTIONS };

export type ActionName = keyof typeof ACTIONS;

export function isActionName(name: string): name is ActionName {
  return Object.hasOwn(ACTIONS, name);
}

export function allActions(): [ActionName, Action][] {
  return Object.keys(ACTIONS).flatMap((name) => (isActionName(name) ? [[name, ACTIONS[name]]] : []));
}
