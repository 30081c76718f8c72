import type { PageChange } from "../data.js";
import { changeDetail } from "./change-detail.js";
import { element, fill, paged } from "./dom.js";
import { clock, weekday } from "./format.js";
import type { Memory, Snapshot } from "./memory.js";
import { emptyState, lineCounts, link, machineOf, select, titleOf } from "./parts.js";
import { amend, type Route, type View } from "./route.js";

const ENTRIES_AT_ONCE = 300;

/** The snapshots, newest first, beside the one that is chosen. */
export function changesView(memory: Memory): View {
  const sessions = new Set(memory.snapshots.toReversed().flatMap(({ origin }) => origin.session ?? []));
  const file = element("input", { type: "search", placeholder: "Filter by file", "aria-label": "Filter by file" });
  file.addEventListener("input", () => amend({ file: file.value, at: undefined }));
  const [machine, session] = [chooser("machine", memory.machines), chooser("session", [...sessions])];
  const list = element("nav", { class: "list", "aria-label": "Snapshots" });
  const detail = element("article", { class: "detail", tabindex: -1 });
  const root = element(
    "div",
    "split",
    element("aside", {}, element("div", "filters", file, machine, session), list),
    detail,
  );

  function show(route: Route): void {
    if (document.activeElement !== file) file.value = route.file ?? "";
    [machine.value, session.value] = [route.machine ?? "", route.session ?? ""];
    const filters = { file: route.file, machine: route.machine, session: route.session };
    const shown = memory.snapshots.filter((snapshot) => passes(snapshot, filters)).reverse();
    const chosen = memory.find(route.at) ?? shown[0];
    const place = { ...filters, at: chosen?.id };
    if (!select(list, place)) {
      // Each snapshot may have a heading too.
      const count = Math.max(ENTRIES_AT_ONCE, chosen ? 2 * shown.indexOf(chosen) + 20 : 0);
      paged(list, entries(memory, shown, filters), count);
      if (shown.length === 0) fill(list, element("p", "aside", "No change matches."));
      select(list, place);
    }
    root.classList.toggle("opened", route.at !== undefined);
    if (chosen) fill(detail, ...changeDetail(memory, chosen, changesIn(chosen, route.file), place));
    else fill(detail, emptyState("No change matches", "Try another file, machine or session."));
    detail.scrollTop = 0;
  }
  return { root, show };
}

function chooser(key: "machine" | "session", values: string[]): HTMLSelectElement {
  const options = values.map((value) => Object.assign(element("option", {}, value), { value }));
  const result = element(
    "select",
    { "aria-label": `Filter by ${key}` },
    element("option", { value: "" }, `All ${key}s`),
    ...options,
  );
  result.hidden = values.length === 0;
  result.addEventListener("change", () => amend({ [key]: result.value, at: undefined }));
  return result;
}

function changesIn({ changes }: Snapshot, file = ""): PageChange[] {
  const wanted = file.trim().toLowerCase();
  return changes.filter(({ from, to }) => [from, to].some((name) => name?.toLowerCase().includes(wanted)));
}

function passes(snapshot: Snapshot, { file, machine, session }: Route): boolean {
  if (machine && snapshot.origin.machine !== machine) return false;
  if (session && snapshot.origin.session !== session) return false;
  return !file || changesIn(snapshot, file).length > 0;
}

function* entries(memory: Memory, snapshots: Snapshot[], filters: Route): Generator<HTMLElement> {
  let day = "";
  for (const snapshot of snapshots) {
    if (weekday(snapshot.time) !== day) {
      day = weekday(snapshot.time);
      yield element("h3", {}, day);
    }
    yield link(
      { ...filters, at: snapshot.id },
      "entry",
      element("span", "title", titleOf(snapshot)),
      lineCounts(snapshot.changes),
      element(
        "span",
        "facts",
        element("span", {}, clock(snapshot.time)),
        machineOf(memory, snapshot),
        snapshot.pinned && element("span", "tag pin", "Pinned"),
        memory.lossy.has(snapshot.id) && element("span", "tag removed", "Loss"),
      ),
    );
  }
}
