export { optionsFromEnvironment } from "./config/settings.js";
export { ColonyMemoryError, type ErrorCode, type Warning } from "./errors.js";
export {
  type Answer,
  type Arguments,
  type Client,
  type ClientOptions,
  createClient,
  type Result,
} from "./front/library.js";
export type { ActionName } from "./operations/table.js";
export type { Condition, ListedFile, StoredFile, Usage, Vault } from "./vault/port.js";
