import { isObject, parseObject } from "../json.js";
import { decodePins, encodePins, type Pin } from "../pins.js";

const FORMAT = "colony-memory/pins/1";

export function encodePinsFile(given: [string, Pin][]): string {
  const { pins, pin_reasons } = encodePins(given);
  return JSON.stringify({ format: FORMAT, pins: Object.fromEntries(pins), pin_reasons });
}

/** By snapshot id; null if the file is damaged. */
export function decodePinsFile(content: string): Map<string, Pin> | null {
  const file = parseObject(content);
  if (file?.format !== FORMAT || !isObject(file.pins)) return null;
  return decodePins(Object.entries(file.pins), file.pin_reasons);
}
