import { isObject, parseObject } from "../json.js";
import { asPin, type Pin } from "../pins.js";

const FORMAT = "colony-memory/pins/1";

export function encodePins(pins: [string, Pin][]): string {
  return JSON.stringify({ format: FORMAT, pins: Object.fromEntries(pins) });
}

/** By snapshot id; null if the file is damaged. */
export function decodePins(content: string): Map<string, Pin> | null {
  const file = parseObject(content);
  if (file?.format !== FORMAT || !isObject(file.pins)) return null;
  return new Map(Object.entries(file.pins).map(([id, kind]) => [id, asPin(kind)]));
}
