import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileError, systemCode } from "../../errors.js";
import { parseObject } from "../../format/json.js";
import { writePrivateFile } from "../../local/private-file.js";
import { factsFolder } from "../data-key.js";

/** What the user said about the model. It holds for every store on the machine. */
export interface Choice {
  consent: "unasked" | "granted" | "declined";
  disabled: boolean;
}

const pathOf = (dataDir: string): string => join(factsFolder(dataDir), "consent.json");

/** A file that makes no sense grants nothing. */
export function readChoice(dataDir: string): Choice {
  let text = "";
  try {
    text = readFileSync(pathOf(dataDir), "utf8");
  } catch (error) {
    if (systemCode(error) !== "ENOENT") throw fileError("read", pathOf(dataDir), error);
  }
  const { consent, disabled } = parseObject(text) ?? {};
  return {
    consent: consent === "granted" || consent === "declined" ? consent : "unasked",
    disabled: disabled === true,
  };
}

export function writeChoice(dataDir: string, choice: Choice): void {
  try {
    writePrivateFile(pathOf(dataDir), `${JSON.stringify(choice)}\n`, { durable: true });
  } catch (error) {
    throw fileError("write", pathOf(dataDir), error);
  }
}
