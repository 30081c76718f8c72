import manifest from "../package.json" with { type: "json" };
import { VARIABLES } from "../src/config/variables.js";
import { ERROR_CODES } from "../src/errors.js";
import type { JsonObject } from "../src/format/json.js";
import { argumentsOf } from "../src/operations/arguments.js";
import { jsonSchemaOf } from "../src/operations/json-schema.js";
import { loadOperations } from "../src/operations/list.js";
import type { Operation } from "../src/operations/operation.js";
import { WARNING_CODES } from "../src/warnings.js";
import { hermesFiles } from "./hermes-files.js";

interface ObjectSchema {
  properties: Record<string, JsonObject>;
  required?: string[];
}

const operations = [...(await loadOperations())];
const actions = [...(await loadOperations("request"))].map(([name, action]) => ({
  ...action,
  name,
  input: jsonSchemaOf(argumentsOf(action, "request")) as unknown as ObjectSchema,
  output: jsonSchemaOf(action.result),
}));

function skillManifest(): JsonObject {
  const text = { type: "string" };
  const note = { type: "object", properties: { code: text, message: text }, required: ["code", "message"] };
  const retry = { retryable: { type: "boolean" }, retry_after: { type: "number" } };
  return {
    spec: "usk/1.0",
    name: manifest.name,
    version: manifest.version,
    description: manifest.description,
    interface: { type: "cli", entry_point: "bin/colony-memory.js", runtime: "node", call_pattern: "stdin_stdout" },
    permissions: {
      network: true,
      filesystem: true,
      // Writing a folder may start flock(1), for Hermes's lock, and sync(1).
      subprocess: true,
      env_vars: Object.values(VARIABLES).flatMap(({ names }) => names),
    },
    input_schema: {
      type: "object",
      properties: { action: { type: "string", enum: actions.map(({ name }) => name) } },
      required: ["action"],
      oneOf: actions.map(({ name, summary, input }) => ({
        title: name,
        description: summary,
        ...input,
        properties: { action: { const: name }, ...input.properties },
      })),
    },
    output_schema: {
      type: "object",
      properties: {
        status: { enum: ["ok", "error"] },
        result: { anyOf: actions.map(({ name, output }) => ({ title: name, ...output })) },
        warnings: { type: "array", items: note },
        error: { ...note, properties: { ...note.properties, ...retry } },
      },
      required: ["status"],
    },
  };
}

function table(header: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [header, header.map(() => "---"), ...rows].map(line).join("\n");
}

/** A schema in a few words. */
function outline(schema: JsonObject): string {
  if (Array.isArray(schema.anyOf)) return schema.anyOf.map(outline).join(" or ");
  if (Array.isArray(schema.enum)) return schema.enum.join(", ");
  if (schema.items) return `list of ${outline(schema.items as JsonObject)}`;
  if (schema.properties) return `\`{${Object.keys(schema.properties).join(", ")}}\``;
  return schema.additionalProperties ? "`{name: text}`" : [schema.type].flat().join(" or ");
}

function section([name, { summary, examples, faces, args, result, commandOnly }]: [string, Operation]): string {
  const { properties, required } = jsonSchemaOf(args) as unknown as ObjectSchema;
  const rows = Object.entries(properties).map(([argument, schema]) => [
    `\`${argument}\`${required?.includes(argument) ? " (required)" : ""}`,
    outline(schema),
    `${schema.description}${commandOnly?.includes(argument) ? " On the command line only." : ""}`,
  ]);
  const shape = outline(jsonSchemaOf(result));
  return [
    `### ${name}`,
    summary,
    faces.includes("request") && `\`\`\`json\n${JSON.stringify({ action: name, ...examples[0] })}\n\`\`\``,
    rows.length > 0 && table(["Argument", "Kind", "Meaning"], rows),
    shape && `Result: ${shape}.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function referencePage(): string {
  const isAction = ([, { faces }]: [string, Operation]): boolean => faces.includes("request");
  const settings = Object.values(VARIABLES).map(({ names, meaning }) => [`\`${names.join("`, else `")}\``, meaning]);
  const codeTable = (codes: Record<string, string>): string =>
    table(
      ["Code", "Meaning"],
      Object.entries(codes).map(([code, meaning]) => [`\`${code}\``, meaning]),
    );
  return `${[
    "<!-- Written by `npm run generate`. -->\n# Reference",
    "[Requests](requests.md) describes the envelope and the limits.",
    "## Actions",
    "Each is also a [command](command-line.md), and takes [`brief` and `part`](requests.md#short-answers).",
    ...operations.filter(isAction).map(section),
    "## Other commands",
    "A request cannot ask for these.",
    ...operations.filter((entry) => !isAction(entry)).map(section),
    "## Settings",
    "Settings never come from a request. An empty variable counts as unset.",
    table(["Variable", "Meaning"], settings),
    "## Error codes",
    "Any other refusal by Colony keeps the API's own code, such as `KARMA_TOO_LOW`, or `HTTP_<status>` if it has none.",
    codeTable(ERROR_CODES),
    "## Warning codes",
    "An error's code may be a warning too, when it concerns one part and the rest of the work went on.",
    codeTable(WARNING_CODES),
  ].join("\n\n")}\n`;
}

/** Every file that derives from the operations, by path. */
export function generatedFiles(): Record<string, string> {
  return {
    "skill.json": `${JSON.stringify(skillManifest(), null, 2)}\n`,
    "docs/reference.md": referencePage(),
    ...hermesFiles(),
  };
}
