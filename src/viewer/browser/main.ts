import { size } from "../../text/amounts.js";
import type { PageData } from "../data.js";
import { changesView } from "./changes.js";
import { chart } from "./chart.js";
import { button, element, fill, visible } from "./dom.js";
import { filesView } from "./files.js";
import { counted, date } from "./format.js";
import { keyList, listenForKeys } from "./keys.js";
import { Memory } from "./memory.js";
import { emptyState, link } from "./parts.js";
import { healthView, lostView } from "./reports.js";
import { amend, currentRoute, go, type View } from "./route.js";
import { searchView } from "./search.js";

async function readData(): Promise<PageData> {
  const binary = atob(document.getElementById("data")?.textContent ?? "");
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function searchBox(): HTMLInputElement {
  const box = element("input", {
    type: "search",
    placeholder: "Search all history",
    "aria-label": "Search all history",
  });
  box.addEventListener("input", () => {
    // One step in the browser's history for the whole search, so that Back leaves it.
    if (currentRoute().q) amend({ q: box.value });
    else go({ ...currentRoute(), q: box.value });
  });
  box.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    box.blur();
    amend({ q: undefined });
  });
  return box;
}

function themeButton(): HTMLElement {
  const result = button("◐", "round", () => {
    const { style } = document.documentElement;
    const isDark = style.colorScheme
      ? style.colorScheme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = isDark ? "light" : "dark";
  });
  return Object.assign(result, { ariaLabel: "Light or dark", title: "Light or dark" });
}

function summaryOf({ data, snapshots, newest }: Memory): string {
  const total = snapshots.length + data.omitted;
  const since = data.omitted > 0 ? "" : ` since ${date(snapshots[0]?.time ?? newest.time)}`;
  return `${counted(data.files.length, "file")} · ${size(newest.bytes)} · ${counted(total, "snapshot")}${since}`;
}

function start(memory: Memory): void {
  const { label, losses, moreLosses, health, cutTo, omitted } = memory.data;
  const problems = health.filter(({ state }) => state === "bad").length;
  const tab = (name: string | undefined, title: string, view: View, count = 0) => {
    const anchor = link({ view: name }, "tab", title, count > 0 && element("span", "badge", String(count)));
    return { name, view, anchor };
  };
  const first = tab(undefined, "Changes", changesView(memory));
  const tabs = [
    first,
    tab("files", "Files", filesView(memory)),
    tab("lost", "Lost", lostView(memory), losses.length + moreLosses),
    tab("health", "Health", healthView(memory), problems),
  ];
  const anchors = tabs.map(({ anchor }) => anchor);
  const [search, results, timeline, help, main] = [
    searchBox(),
    searchView(memory),
    chart(memory),
    keyList(),
    element("main"),
  ];
  const keys = Object.assign(
    button("?", "round keys", () => help.showModal()),
    { ariaLabel: "Keys", title: "Keys" },
  );
  const cut = `This page leaves out the oldest ${counted(omitted, "snapshot")}: it holds at most ${cutTo}.`;

  document.title = `${visible(label)} · colony-memory`;
  fill(
    document.body,
    element(
      "header",
      "masthead",
      element("div", "heading", element("h1", {}, label), element("p", {}, summaryOf(memory))),
      element("div", "tools", search, themeButton(), keys),
    ),
    timeline.root,
    cutTo !== null && element("p", "notice cut", cut),
    element("nav", { class: "tabs", "aria-label": "Views" }, ...anchors),
    main,
    help,
  );

  function show(): void {
    const route = currentRoute();
    const current = route.q?.trim() ? undefined : (tabs.find(({ name }) => name === route.view) ?? first);
    const view = current?.view ?? results;
    const hadFocus = main.contains(document.activeElement);
    for (const each of tabs) each.anchor.ariaCurrent = each === current ? "page" : null;
    if (document.activeElement !== search) search.value = route.q ?? "";
    const wasOpen = main.querySelector(".opened") !== null;
    if (!main.contains(view.root)) fill(main, view.root);
    view.show(route);
    // On a phone the page itself scrolls, and what opens must be seen from its top.
    const isUnseen = !wasOpen || main.getBoundingClientRect().top < 0;
    if (isUnseen && main.querySelector(".opened")) main.scrollIntoView();
    timeline.point(memory.find(route.at) ?? memory.newest);
    // The link that was followed may be gone or hidden, and the keyboard must go on from what it opened.
    const focused = document.activeElement;
    if (hadFocus && (focused === document.body || !focused?.checkVisibility())) {
      (main.querySelector<HTMLElement>(".opened .detail, .sheet, [aria-current]") ?? main).focus();
    }
  }
  addEventListener("hashchange", show);
  listenForKeys({ search, tabs: anchors, main, help });
  show();
}

readData().then(
  (data) => start(new Memory(data)),
  () => fill(document.body, emptyState("This page is damaged", "Run colony-memory view again.")),
);
