import { nameOf } from "../../history/change.js";
import { size } from "../../text/amounts.js";
import type { PageChange } from "../data.js";
import { diffRows } from "./diff.js";
import { type Child, each, element, paged } from "./dom.js";
import { commandLine, counted, moment } from "./format.js";
import type { Memory, Snapshot } from "./memory.js";
import { command, lineCounts, link, machineOf, titleOf, verbOf } from "./parts.js";
import type { Route } from "./route.js";

const FILES_AT_ONCE = 12;
const ROWS_AT_ONCE = 150;

/** One snapshot: where it came from, how to undo it, and the diff of `changes`, which are some or all of its own. */
export function changeDetail(memory: Memory, snapshot: Snapshot, changes: PageChange[], route: Route): Child[] {
  const { machine, runtime, session } = snapshot.origin;
  const hidden = snapshot.changes.length - changes.length;
  return [
    link({ ...route, at: undefined }, "back", "← All changes"),
    element("h2", {}, titleOf(snapshot)),
    element(
      "p",
      "facts",
      element("span", {}, moment(snapshot.time)),
      machine !== undefined && link({ machine, at: snapshot.id }, "", machineOf(memory, snapshot)),
      runtime !== undefined && element("span", {}, runtime),
      session !== undefined && link({ session, at: snapshot.id }, "", `session ${session}`),
      element("span", {}, size(snapshot.bytes)),
      element("code", { title: snapshot.id }, snapshot.shortId),
    ),
    ...noticesOf(memory, snapshot),
    undoCommands(memory, snapshot),
    paged(
      element("div", "cards"),
      each(changes, (change) => fileCard(memory, snapshot, change)),
      FILES_AT_ONCE,
    ),
    hidden > 0 && link({ ...route, file: undefined }, "aside", `The filter hides ${counted(hidden, "more file")}`),
  ];
}

function noticesOf(memory: Memory, snapshot: Snapshot): Child[] {
  const losses = memory.data.losses.filter(({ removedIn }) => removedIn === snapshot.id).length;
  const notice = (kind: string, ...text: Child[]): HTMLElement => element("p", `notice ${kind}`, ...text);
  return [
    losses > 0 &&
      notice(
        "bad",
        "It removed ",
        link({ view: "lost" }, "", counted(losses, "passage")),
        " that the memory now lacks.",
      ),
    snapshot.pinned &&
      notice("pin", snapshot.pinReason ? `Pinned: ${snapshot.pinReason}` : "Pinned, so pruning passes it over."),
    snapshot.afterGap &&
      notice("", "Snapshots just before this one are gone, so these changes were made at or before it."),
    snapshot.side &&
      notice("", "It keeps one machine’s version of a file that lost a merge. The next change replaces that."),
    snapshot.tooLarge && notice("", "Its changes are too large for this page. The diff command shows them."),
  ];
}

function undoCommands(memory: Memory, { id, index, origin: { session } }: Snapshot): Child {
  const { label, omitted } = memory.data;
  if (index + omitted === 0)
    return element("p", "notice", "The history starts here, so there is nothing to go back to.");
  const ofSession = memory.snapshots.filter(({ origin }) => origin.session === session).length;
  return element(
    "div",
    "commands",
    command("Undo this change", commandLine(["revert", memory.handleOf(id)], { label })),
    session !== undefined && ofSession > 1 && command("Undo its session", commandLine(["revert"], { session, label })),
  );
}

function fileCard(memory: Memory, snapshot: Snapshot, change: PageChange): HTMLElement {
  const verb = verbOf(change);
  const holder = change.to === null ? memory.snapshots[snapshot.index - 1] : snapshot;
  const name = verb === "Renamed" ? `${change.from} → ${change.to}` : nameOf(change);
  const header = element(
    "header",
    {},
    element("span", `tag ${verb.toLowerCase()}`, verb),
    holder ? link({ view: "files", at: holder.id, open: nameOf(change) }, "name", name) : element("span", "name", name),
    lineCounts([change]),
  );
  const why =
    verb === "Renamed"
      ? "Its text is the same."
      : "No line changed: it is not text, is empty, or was only saved differently.";
  const body =
    change.edits.length === 0
      ? element("p", "aside", why)
      : paged(element("div", "diff"), diffRows(change, memory.textAt(snapshot, change.to)), ROWS_AT_ONCE);
  return element("section", "card", header, body);
}
