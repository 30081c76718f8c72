// Finding one's way in 5,000 snapshots of up to 20,000 files.
import { join } from "node:path";
import { digestOf } from "../src/format/canonical.ts";
import { sortedNames } from "../src/format/documents.ts";
import { newSnapshotId, timestamp } from "../src/format/names.ts";
import { newRecord } from "../src/format/v2/record.ts";
import { loose } from "../src/format/v2/section.ts";
import { MAX_BRIEF_BYTES, MAX_DOCUMENTS } from "../src/limits.ts";
import { commit } from "../src/repository/v2/commit.ts";
import { prepare } from "../src/repository/v2/plan.ts";
import { Session } from "../src/repository/v2/session.ts";
import { Text } from "../src/text/text.ts";
import { FolderVault } from "../src/vault/folder.ts";
import { localAgent, temporaryFolder } from "../test/support/agent.js";
import { storeUser } from "../test/support/stores.js";
import { capped, printCapped } from "./capped.js";
import { against } from "./support.js";

const SNAPSHOTS = 5000;
const CHAIN_RECORDS = 1500;
/** The one in the middle and the newest two. Only they are read, so only they need their true hash. */
const RESTORED = [SNAPSHOTS / 2, SNAPSHOTS - 2, SNAPSHOTS - 1];
const START = Date.UTC(2026, 0, 1);

const nameOf = (number) => `topic-${number % 100}/note-${number}.md`;

/** Every other snapshot adds a file, and the rest edit one. Made as records, since so many backups would take long. */
function* inventedRecords() {
  const first = MAX_DOCUMENTS - SNAPSHOTS / 2;
  const documents = new Map(Array.from({ length: first }, (_, number) => [nameOf(number), `Note ${number}.\n`]));
  let digest;
  for (let seq = 0; seq < SNAPSHOTS; seq++) {
    const name = nameOf(seq % 2 ? documents.size : seq);
    documents.set(name, `${documents.get(name) ?? ""}Turn ${seq}.\n`);
    if (!digest || RESTORED.includes(seq)) digest = digestOf(documents);
    const time = new Date(START + seq * 60_000);
    const meta = { snapshot_id: newSnapshotId(time), created_at: timestamp(time), ...digest };
    const base = seq % CHAIN_RECORDS === 0;
    const written = base
      ? sortedNames(documents).map((one) => [one, documents.get(one)])
      : [[name, documents.get(name)]];
    const operations = written.map(([one, text]) => [one, "put", text.length]);
    const texts = written.map(([, text]) => new Text(text));
    yield newRecord(seq, base, { meta }, operations, texts);
  }
}

async function fill(folder) {
  const records = [...inventedRecords()];
  const bases = records.filter(({ base }) => base);
  const sections = bases.flatMap(({ seq }) => loose(records.slice(seq, seq + CHAIN_RECORDS)));
  const metas = records.map(({ description }) => description.meta);
  const filled = { sections, live: records.map(({ seq }) => seq), next: SNAPSHOTS, last_id: metas.at(-1).snapshot_id };
  const session = new Session((await storeUser()).repository(new FolderVault(folder)), "default");
  await commit(session, async (history) => ({
    result: null,
    prepared: await prepare(history, { ...history.root, ...filled }),
  }));
  return metas[RESTORED[0]];
}

function figuresOf({ outcome, ms, cpu, peak }) {
  return [outcome, ...[ms, cpu].map((time) => (time / 1000).toFixed(1)), peak.toFixed(0)];
}

export async function manySnapshots({ command }) {
  const agent = localAgent();
  const { snapshot_id, created_at } = await fill(agent.env.COLONY_MEMORY_VAULT);
  const requests = {
    list_snapshots: {},
    "list_snapshots with lines, as log": { lines: true },
    "list_snapshots of one name": { name: nameOf(2) },
    "restore by a short id": { snapshot_id: snapshot_id.slice(-6) },
    "restore at a time": { at: created_at },
    latest: {},
    "status in detail": { detail: true },
    diff: {},
    search: { query: "Turn" },
    "search with history": { query: "Turn", history: true },
    blame: { name: nameOf(2) },
    lost: {},
    "revert, as a dry run": { snapshot_id, dry_run: true },
  };
  const rows = [];
  for (const [name, args] of Object.entries(requests)) {
    const request = JSON.stringify({ action: name.split(/[ ,]/)[0], ...args, brief: true });
    const run = await capped(command, agent, request);
    const bytes = Buffer.byteLength(run.stdout);
    if (bytes > MAX_BRIEF_BYTES) process.exitCode = 1;
    rows.push([name, ...figuresOf(run), against(bytes, MAX_BRIEF_BYTES, 0)]);
  }
  const page = join(temporaryFolder(), "page.html");
  rows.push(["view", ...figuresOf(await capped([...command, "view", "--out", page], agent)), ""]);
  printCapped(["With `brief`", "Outcome", "Seconds", "Processor time", "Peak memory, MB", "Bytes"], rows);
}
