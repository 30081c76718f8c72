// The page that `view` writes, in a real browser.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { localAgent } from "../support/agent.js";
import { storeInvented } from "../support/invented-history.js";
import { launchBrowser } from "./support/browser.js";

const TIDY = "Tidy the deployment notes";
const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };

const browser = await launchBrowser();
after(() => browser.close());
const agent = localAgent();
await storeInvented(agent, "default");
const written = async (by) => pathToFileURL(JSON.parse((await by.command(["view"])).stdout).path).href;
const invented = await written(agent);

/** When the test ends, the page must have made no request and logged nothing. */
async function open(t, url, options) {
  const page = await browser.newPage({ permissions: ["clipboard-read", "clipboard-write"], ...options });
  const faults = [];
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  await page.locator("main > *").waitFor();
  const sees = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
  const link = (name) => page.getByRole("link", { name }).first();
  const fits = async () =>
    assert.ok((await page.evaluate("document.documentElement.scrollWidth")) <= page.viewportSize().width);
  return { page, sees, link, fits };
}

test("by mouse: from a loss on the chart to its diff, its undo, its file and the search", async (t) => {
  const { page, sees, link } = await open(t, invented);
  assert.equal(await page.locator(".plot .mark.pin").count(), 2);
  await page.locator(".plot .mark.loss").last().click();
  await sees(".detail h2", TIDY);
  assert.deepEqual(await page.locator("ins mark").allTextContents(), [
    "four",
    "with the build cache",
    "two approvals",
    "6432",
  ]);

  await page.getByRole("button", { name: "Copy" }).first().click();
  await sees("button", "Copied");
  const [program, ...words] = (await page.evaluate("navigator.clipboard.readText()")).split(" ");
  const { changes } = JSON.parse((await agent.command([...words, "--dry-run"])).stdout);
  assert.deepEqual([program, changes.modified], ["colony-memory", ["MEMORY.md", "infra/servers.md"]]);

  await link("infra/servers.md").click();
  await sees(".blame", "6432");
  const blamed = await agent.ok({ action: "blame", name: "infra/servers.md" });
  const authors = await page.locator(".author a").evaluateAll((links) => links.map(({ hash }) => hash.slice(4)));
  assert.deepEqual(
    authors,
    blamed.map((line) => line.snapshot_id).filter((id, at, ids) => id !== ids[at - 1]),
  );
  await page.getByLabel("Time", { exact: true }).fill("0");
  await link("notes/servers.md").click();
  await sees(".blame", "Nightly dumps");

  await page.getByLabel("Search all history").fill("FRIDAY billing");
  await link(/Never deploy/).click();
  await sees("del", "Never deploy");
  await link(/^Lost/).click();
  await sees("blockquote", "Nightly dumps");
  await link("Health").click();
  await sees(".finding", "Not encrypted");
});

test("whole words are found first, and one change's losses from a file share a card", async (t) => {
  const user = localAgent();
  const [first, second] = ["The night porter keeps the key.", "Green tea is brewed for two minutes."];
  const stays = { "a.md": "A walrus on the wall.\n", "b.md": "Turn on WAL mode.\n" };
  await user.backup({ ...stays, "c.md": `${first}\nThis line stays.\n${second}\n` });
  await user.backup({ ...stays, "c.md": "This line stays.\n" });
  const { page, sees, link } = await open(t, await written(user));
  await link(/^Lost/).click();
  await sees("blockquote", first);
  assert.deepEqual(await page.locator(".card:only-child blockquote").allTextContents(), [second, first]);
  await link("Files").click();
  await sees(".card h2", "c.md");
  await page.getByLabel("Search all history").fill("wal");
  await sees(".hit", "walrus");
  assert.deepEqual(await page.locator(".hit .name").allTextContents(), ["b.md", "a.md"]);
});

test("changes are filtered by file, machine and session", async (t) => {
  const { page, sees } = await open(t, invented);
  const history = await agent.ok({ action: "list_snapshots" });
  const shows = async (wanted) => {
    const ids = history.filter(wanted).map((info) => info.snapshot_id);
    await page.waitForFunction((count) => document.querySelectorAll(".list .entry").length === count, ids.length);
    await sees(".detail code", ids[0].slice(-6));
  };
  const { session } = history[9].origin;
  await page.getByLabel("Filter by machine").selectOption("build-server");
  await shows(({ origin }) => origin.machine === "build-server");
  await page.getByLabel("Filter by machine").selectOption("");
  await shows(() => true);
  await page.getByLabel("Filter by session").selectOption(session);
  await shows(({ origin }) => origin.session === session);
  await page.getByLabel("Filter by session").selectOption("");
  await page.getByLabel("Filter by file").fill("memory.md");
  await shows(({ changes }) => Object.values(changes).flat().includes("MEMORY.md"));
});

test("by keyboard alone, in the dark", async (t) => {
  const { page, sees } = await open(t, invented, { colorScheme: "dark" });
  const { keyboard } = page;
  const tabTo = async (selector) => {
    for (let presses = 0; !(await page.locator(`${selector}:focus`).count()); presses++) {
      assert.ok(presses < 100, `Tab does not reach ${selector}`);
      await keyboard.press("Tab");
    }
  };
  const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
  assert.equal(await background(), "rgb(21, 20, 18)");
  await tabTo("[aria-label='Light or dark']");
  await keyboard.press("Enter");
  assert.equal(await background(), "rgb(248, 246, 241)");

  await tabTo(".plot");
  await keyboard.press("Home");
  await sees(".notice", "history starts here");
  await keyboard.press("k");
  await sees(".commands", "revert");
  await keyboard.press("/");
  await keyboard.type("friday");
  await sees(".hit", "Never deploy");
  await keyboard.press("ArrowDown");
  await keyboard.press("Enter");
  await sees(".detail h2", TIDY);
  await tabTo(".copy");
  await keyboard.press("Enter");
  await sees("button", "Copied");

  await keyboard.press("2");
  await sees(".blame", "two approvals");
  await tabTo("[type=range]");
  await keyboard.press("Home");
  await sees(".blame", "one approval");
  await keyboard.type("jj");
  await sees(".blame", "6543");
  await keyboard.press("3");
  await sees("blockquote", "Never deploy");
  await keyboard.press("4");
  await sees(".finding", "can be read");
  await keyboard.press("?");
  await sees("dialog", "Search all history");
});

test("at a phone's width, one pane shows at a time, and nothing overflows", async (t) => {
  const { page, sees, link, fits } = await open(t, invented, PHONE);
  assert.equal(await page.locator(".detail").isVisible(), false);
  for (const [name, selector, text] of [
    [TIDY, "del", "Never deploy"],
    ["MEMORY.md", ".blame", "two approvals"],
    ["All files", ".list", "journal/"],
    [/^Lost/, "blockquote", "Nightly"],
    ["Health", ".finding", "signed"],
  ]) {
    await link(name).tap();
    await sees(selector, text);
    await fits();
  }
  await page.getByLabel("Search all history").fill("pooler");
  await link(/6432/).tap();
  await sees(".target", "6432");
  await link("Changes").tap();
  await link(TIDY).tap();
  await sees("del", "Never deploy");
  assert.ok((await page.locator(".detail").boundingBox()).y < 1, "what opens is at the top of the screen");
});

test("markup, links and reordering marks stay text, wherever they are stored", async (t) => {
  const markup = `</script><script>alert(1)</script><img src="x.png" onerror="alert(2)"><!-- [a](javascript:alert(3))`;
  const hostile = `${markup} \u202egnp.exe\x1b[2J ${"w".repeat(80)}`;
  const name = `${markup.slice(0, 40)}'\u202e".md`;
  const other = localAgent({ COLONY_MEMORY_MACHINE: "<b>'m'</b>", COLONY_MEMORY_SESSION: "s'; echo <i>" });
  await other.backup({ [name]: "plain\n" });
  await other.backup(
    { [name]: `${hostile}\n`, ["__proto__"]: "Only once, and never again </style>\n" },
    { message: hostile },
  );
  await other.backup({ [name]: `${hostile}\nmore\n` }, { message: hostile });
  const { page, sees, link, fits } = await open(t, await written(other), PHONE);
  for (const [go, selector, text] of [
    [() => page.locator(".list .entry").first().tap(), ".diff", `${markup} ‹U+202E›gnp.exe‹U+001B›`],
    [() => undefined, ".command", "--session 's'\\''; echo <i>'"],
    [() => page.locator(".card a.name").first().tap(), ".blame", markup],
    [() => link(/^Lost/).tap(), "blockquote", "</style>"],
    [() => link("Health").tap(), ".machine", "<b>'m'</b>"],
    [() => page.getByLabel("Search all history").fill("<img [a]("), ".hit", "onerror"],
  ]) {
    await go();
    await sees(selector, text);
    await fits();
    assert.equal(await page.locator("body :is(script, img, b, i, style), a:not([href^='#'])").count(), 0);
    assert.doesNotMatch(await page.locator("body").innerText(), /\u202e/);
  }
});

test("a history that was cut says so, and a long file comes in parts", async (t) => {
  const other = localAgent();
  const lines = (word) => `${word.repeat(20)}\n`.repeat(80_000);
  for (const word of ["one ", "two ", "six ", "ten "]) await other.backup({ "big.md": lines(word) });
  const { page, sees } = await open(t, await written(other));
  await sees(".notice.cut", "leaves out the oldest 2 snapshots: it holds at most 16 MB");
  const rows = await page.locator(".diff .row").count();
  await page.getByRole("button", { name: "Show more" }).click();
  assert.equal(await page.locator(".diff .row").count(), 2 * rows);
});
