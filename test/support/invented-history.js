// An invented agent's memory over three months, for the viewer's picture and its browser test.
import { Context } from "../../src/operations/context.ts";
import { storeFor } from "../../src/operations/stores.ts";

const DAY = 86_400_000;
/** Twelve weeks and a day ago, in the morning. */
const START = new Date(Date.now() - 85 * DAY).setUTCHours(9, 0, 0, 0);

const MEMORY = `# Memory

## Deploying
- Staging is deployed from main on every merge, and takes about six minutes.
- Production needs a green smoke test and one approval in the release channel.
- Never deploy the billing service on a Friday afternoon.
- Roll back with the previous image tag; do not revert the migration.

## Working style
- Prefer small pull requests, each with its own test.
- Write dates as 2026-03-02, and times in UTC.
`;
const SERVERS = `# Servers

- The staging database listens on port 6543, behind the connection pooler.
- Nightly dumps go to the cold bucket and are kept for thirty days.
- The queue workers need a restart after any change of the schema.
`;
const NOTES = [
  ["Trace the slow checkout query", "The index on orders lacked the tenant column, so every lookup scanned a month."],
  ["Renew the staging certificate", "Renewal fails silently when the challenge record is cached. Wait five minutes."],
  ["Find the flaky upload test", "Two cases shared one temporary folder and raced to delete it."],
  ["Tune the image cache", "Thumbnails are now kept for a week, which halved the origin's traffic."],
  ["Review the retry policy", "Webhooks back off for up to an hour, and give up after the ninth attempt."],
  ["Measure the cold start", "Most of it is loading locale data that only the invoice renderer needs."],
  ["Archive the old dashboards", "Only latency, errors and queue depth were opened in the last quarter."],
];

/** By day: a message, and what it does to the files. */
const EVENTS = {
  31: ["Shorten the server notes", (files) => edit(files, "notes/servers.md", /- Nightly.*\n/, "")],
  47: ["Compact the journal", (files) => dropJournal(files, 18)],
  58: ["Move the server notes", (files) => rename(files, "notes/servers.md", "infra/servers.md")],
  79: [
    "Tidy the deployment notes",
    (files) => {
      edit(files, "MEMORY.md", "about six minutes", "about four minutes with the build cache");
      edit(files, "MEMORY.md", "one approval", "two approvals");
      edit(files, "MEMORY.md", /- Never deploy.*\n/, "");
      edit(
        files,
        "MEMORY.md",
        "migration.\n",
        "migration.\n- Feature flags are cleared a week after a full rollout.\n",
      );
      edit(files, "infra/servers.md", "6543", "6432");
    },
  ],
};

function edit(files, name, old, text) {
  files.set(name, files.get(name).replace(old, text));
}

function rename(files, from, to) {
  files.set(to, files.get(from)).delete(from);
}

function dropJournal(files, count) {
  for (const name of [...files.keys()].filter((name) => name.startsWith("journal/")).slice(0, count))
    files.delete(name);
}

/** Oldest first: `{documents, message, origin, createdAt, pin}`. */
function* inventedVersions() {
  const files = new Map(Object.entries({ "MEMORY.md": MEMORY, "notes/servers.md": SERVERS }));
  for (let day = 0; day <= 84; day++) {
    if (day % 7 > 4 && !EVENTS[day] && day !== 46) continue;
    const createdAt = new Date(START + day * DAY + ((day * 197) % 480) * 60_000);
    const date = createdAt.toISOString().slice(0, 10);
    const [title, finding] = NOTES[(day * 3 + (day >> 3)) % NOTES.length];
    const [message, change] = EVENTS[day] ?? [
      title,
      () => files.set(`journal/${date}.md`, `# ${title}\n\n${finding}\n`),
    ];
    change(files);
    const [machine, runtime] = (day * 5) % 13 < 8 ? ["laptop", "claude-code"] : ["build-server", "hermes"];
    const origin = { machine, runtime, session: (0x9e3779b1 * (1 + (day >> 1))).toString(16).slice(-8) };
    const pin = { 22: "before the database upgrade", 46: "the next snapshot lost half of the memory" }[day];
    yield { documents: new Map(files), message, origin, createdAt, pin };
  }
}

/** Stores it in the agent's vault, in one commit, and then one more snapshot with the real time. */
export async function storeInvented({ env, home }, label) {
  const context = new Context({ vault: env.COLONY_MEMORY_VAULT, home });
  const earlier = [...inventedVersions()];
  const { documents, origin } = earlier.at(-1);
  const store = await storeFor(context, label, "write");
  await store.backup({ earlier, documents: new Map(documents).set("TODO.md", "- Read the new runbook.\n"), origin });
  await context.close();
}
