import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { FactSettings, Settings } from "../../config/settings.js";
import { ifPresent, onFile } from "../../errors.js";
import { parseObject } from "../../format/json.js";
import { writePrivateFile } from "../../local/private-file.js";
import { factsFolder } from "../data-key.js";
import { MODEL_NAMES, type ModelName } from "./catalogue.js";

/** What the user said about the model. It holds for every store on the machine. */
export interface Choice {
  consent: "unasked" | "granted" | "declined";
  disabled: boolean;
  model: ModelName;
}

const pathOf = (dataDir: string): string => join(factsFolder(dataDir), "consent.json");

/** A file that makes no sense grants nothing. */
export function readChoice(dataDir: string): Choice {
  const text = ifPresent("read", pathOf(dataDir), () => readFileSync(pathOf(dataDir), "utf8")) ?? "";
  const { consent, disabled, model } = parseObject(text) ?? {};
  return {
    consent: consent === "granted" || consent === "declined" ? consent : "unasked",
    disabled: disabled === true,
    model: MODEL_NAMES.find((name) => name === model) ?? "english",
  };
}

export function writeChoice(dataDir: string, choice: Choice): void {
  onFile("write", pathOf(dataDir), () =>
    writePrivateFile(pathOf(dataDir), `${JSON.stringify(choice)}\n`, { durable: true }),
  );
}

/** Where no mode is set, consent is enough for `full`. */
export function modeOf({ facts, dataDir }: Settings): FactSettings["mode"] {
  if (facts.modeIsSet) return facts.mode;
  const { consent, disabled } = readChoice(dataDir);
  return consent === "granted" && !disabled ? "full" : "light";
}

/** Whether the mode and the user's choice call for the model. A folder of one's own needs no consent. */
export function wantsModel(settings: Settings): boolean {
  if (modeOf(settings) !== "full") return false;
  const { consent, disabled } = readChoice(settings.dataDir);
  return !disabled && (consent === "granted" || settings.facts.modelDir !== undefined);
}
