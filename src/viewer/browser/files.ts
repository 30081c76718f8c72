import { type Child, each, element, fill, paged } from "./dom.js";
import { counted, date, moment } from "./format.js";
import type { Memory, Snapshot } from "./memory.js";
import { clipped, colourOf, emptyState, linesIn, link, select, titleOf } from "./parts.js";
import { amend, type Route, type View } from "./route.js";

const NAMES_AT_ONCE = 1000;
const ROWS_AT_ONCE = 600;
/** A link to a later line than this opens the file from just above that line. */
const MAX_LEAD = 5000;

/** Any file at any time, each line beside the snapshot that brought it. */
export function filesView(memory: Memory): View {
  const filter = element("input", { type: "search", placeholder: "Find a file", "aria-label": "Find a file" });
  filter.addEventListener("input", () => amend({ file: filter.value }));
  const time = element("input", { type: "range", min: 0, max: memory.newest.index, "aria-label": "Time" });
  time.addEventListener("input", () => amend({ at: memory.snapshots[time.valueAsNumber]?.id, line: undefined }));
  const caption = element("span", "caption");
  const list = element("nav", { class: "list", "aria-label": "Files" });
  const content = element("div");
  const detail = element(
    "article",
    { class: "detail", tabindex: -1 },
    element("label", "time", caption, time),
    content,
  );
  const root = element("div", "split", element("aside", {}, element("div", "filters", filter), list), detail);

  const mostChanged = (names: string[]): string | undefined =>
    names.toSorted((left, right) => memory.changesTo(right) - memory.changesTo(left))[0];

  function show(route: Route): void {
    const snapshot = memory.find(route.at) ?? memory.newest;
    if (document.activeElement !== filter) filter.value = route.file ?? "";
    time.valueAsNumber = snapshot.index;
    time.setAttribute("aria-valuetext", moment(snapshot.time));
    fill(caption, snapshot === memory.newest ? "Newest: " : "As of ", element("strong", {}, moment(snapshot.time)));

    const names = memory.namesAt(snapshot);
    const shown = names.filter((name) => name.toLowerCase().includes(route.file?.trim().toLowerCase() ?? ""));
    const open = route.open ?? shown.find((name) => name === "MEMORY.md") ?? mostChanged(shown);
    const place = { view: "files", at: route.at, file: route.file };
    if (!select(list, { ...place, open })) {
      const entries = each(shown, (name) => fileEntry(name, { ...place, open: name }));
      paged(list, entries, Math.max(NAMES_AT_ONCE, shown.indexOf(open ?? "") + 20));
      if (shown.length === 0) fill(list, element("p", "aside", "No file matches."));
      select(list, { ...place, open });
    }
    root.classList.toggle("opened", route.open !== undefined);
    const back = link(place, "back", "← All files");
    if (open === undefined) fill(content, emptyState("No file matches", "Try another name, or another time."));
    else if (names.includes(open)) fill(content, back, fileCard(memory, snapshot, open, Number(route.line ?? 0)));
    else fill(content, back, emptyState(open, "The memory had no such file at this time."));
    detail.scrollTop = 0;
    content.querySelector(".target")?.scrollIntoView({ block: "center" });
  }
  return { root, show };
}

function fileEntry(name: string, route: Route): HTMLElement {
  const split = name.lastIndexOf("/") + 1;
  return link(route, "entry file", element("span", "folder", name.slice(0, split)), name.slice(split));
}

function fileCard(memory: Memory, snapshot: Snapshot, name: string, target: number): HTMLElement {
  const text = memory.textAt(snapshot, name);
  const changes = memory.changesTo(name);
  const history = changes > 0 && link({ file: name }, "counts", counted(changes, "change"));
  const header = element("header", {}, element("h2", "name", name), history);
  if (text === "") return element("section", "card", header, element("p", "aside", "It is empty, or is not text."));
  const first = target > MAX_LEAD ? target - 20 : 1;
  const rows = blameRows(memory, snapshot, { name, text, first, target });
  return element("section", "card", header, paged(element("div", "blame"), rows, ROWS_AT_ONCE + target - first));
}

interface Excerpt {
  name: string;
  text: string;
  first: number;
  target: number;
}

function* blameRows(
  memory: Memory,
  snapshot: Snapshot,
  { name, text, first, target }: Excerpt,
): Generator<HTMLElement> {
  const credits = memory.creditsAt(snapshot);
  if (first > 1) yield link({ view: "files", at: snapshot.id, open: name }, "skip", counted(first - 1, "earlier line"));
  let previous: Snapshot | undefined;
  let number = 0;
  for (const [line] of linesIn(text)) {
    if (++number < first) continue;
    const author = memory.snapshots[credits.of(name, number - 1)];
    const starts = author !== previous;
    previous = author;
    yield element(
      "div",
      `row ${colourOf(memory, author?.origin.machine)} ${starts ? "starts" : ""} ${number === target ? "target" : ""}`,
      element("span", "author", starts && author && authorLink(memory, author)),
      element("span", "number", String(number)),
      element("span", "text", clipped(line)),
    );
  }
}

function authorLink(memory: Memory, author: Snapshot): Child {
  const { machine, session } = author.origin;
  const when = `${memory.followsGap(author) ? "At or before " : ""}${date(author.time)}`;
  const whence = [machine, session].filter(Boolean).join(" · ") || author.shortId;
  const result = link({ at: author.id }, "", element("span", "when", when), whence);
  result.title = `${moment(author.time)}: ${titleOf(author)}`;
  return result;
}
