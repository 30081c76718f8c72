// The two views that do not change: what was lost, and the memory's health.
import type { Finding, PageLoss } from "../data.js";
import { each, element, paged } from "./dom.js";
import { commandLine, counted, moment } from "./format.js";
import type { Memory } from "./memory.js";
import { command, emptyState, link, machineOf } from "./parts.js";
import type { View } from "./route.js";

const LOSSES_AT_ONCE = 30;
const SIGNS = { good: ["✓", "Good"], note: ["i", "Note"], bad: ["!", "Problem"] } as const;

type LossGroup = Omit<PageLoss, "text"> & { texts: string[] };

const sheet = (...children: HTMLElement[]): View => ({
  root: element("div", { class: "sheet", tabindex: -1 }, ...children),
  show: () => undefined,
});

export function lostView(memory: Memory): View {
  const { losses, moreLosses } = memory.data;
  if (losses.length === 0) {
    return sheet(
      emptyState("Nothing is lost", "All that this history ever held is still there, if moved or reworded."),
    );
  }
  const more = moreLosses > 0 ? ` The lost command lists ${counted(moreLosses, "smaller one")} too.` : "";
  // One command brings back all that a snapshot took from a file, so those passages share a card.
  const groups = new Map<string, LossGroup>();
  for (const { text, ...place } of losses) {
    const key = `${place.removedIn} ${place.name}`;
    groups.set(key, { ...place, texts: [...(groups.get(key)?.texts ?? []), text] });
  }
  const cards = each(groups.values(), (group) => lossCard(memory, group));
  return sheet(
    element("h2", {}, "Once there, and now nowhere"),
    element("p", "lead", `Largest first. Text that was moved, re-wrapped or lightly edited does not count.${more}`),
    paged(element("div", "cards"), cards, LOSSES_AT_ONCE),
  );
}

function lossCard(memory: Memory, { name, texts, removedIn }: LossGroup): HTMLElement {
  const snapshot = memory.find(removedIn);
  const when = snapshot && `Removed ${memory.followsGap(snapshot) ? "at or before " : ""}${moment(snapshot.time)}`;
  const facts = snapshot
    ? element("span", "facts", link({ at: removedIn, file: name }, "", when), machineOf(memory, snapshot))
    : element("span", "facts", "Removed before this page’s history starts");
  const undo = commandLine(["revert", memory.handleOf(removedIn)], { names: name, label: memory.data.label });
  return element(
    "section",
    "card",
    element("header", {}, element("span", "name", name), facts),
    ...texts.map((text) => element("blockquote", "text", text)),
    command("Undo in this file", undo),
  );
}

export function healthView(memory: Memory): View {
  const machines = memory.machines.flatMap((machine) => {
    const own = memory.snapshots.filter(({ origin }) => origin.machine === machine);
    const last = own.at(-1);
    if (!last) return [];
    const facts = element("span", "facts", `${counted(own.length, "snapshot")}, the last on ${moment(last.time)}`);
    return link({ machine }, "entry", machineOf(memory, last), facts);
  });
  return sheet(
    element("h2", {}, "Health"),
    element("p", "lead", `As of ${moment(memory.data.writtenAt)}. The doctor command checks a machine’s set-up too.`),
    element("div", "card", ...memory.data.health.map(findingRow)),
    ...(machines.length > 0 ? [element("h2", {}, "Machines"), element("div", "card", ...machines)] : []),
  );
}

function findingRow({ state, title, detail, command: line }: Finding): HTMLElement {
  const [sign, meaning] = SIGNS[state];
  return element(
    "div",
    `finding ${state}`,
    element("span", { class: "sign", role: "img", "aria-label": meaning }, sign),
    element("div", {}, element("h3", {}, title), element("p", {}, detail), line && command("Next", line)),
  );
}
