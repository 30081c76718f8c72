export { optionsFromEnvironment } from "./config/layers.js";
export { type Answer, ColonyMemoryError, type ErrorCode, type Warning } from "./errors.js";
export {
  type ActionName,
  type Arguments,
  type Client,
  type ClientOptions,
  createClient,
  type Result,
} from "./front/library.js";
export type { Condition, ListedFile, StoredFile, Usage, Vault } from "./vault/port.js";
