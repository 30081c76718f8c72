import { button, element } from "./dom.js";

const KEYS: [key: string, meaning: string][] = [
  ["/", "Search all history"],
  ["j k", "Next and previous entry"],
  ["1 2 3 4", "Changes, files, lost, health"],
  ["← →", "Move through time, on the chart or the slider"],
  ["Esc", "Leave the search"],
  ["?", "This list"],
];

export function keyList(): HTMLDialogElement {
  const rows = KEYS.flatMap(([keys, meaning]) => [
    element("dt", {}, ...keys.split(" ").map((key) => element("kbd", {}, key))),
    element("dd", {}, meaning),
  ]);
  const close = button("Close", "more", () => dialog.close());
  const dialog = element(
    "dialog",
    { "aria-label": "Keys" },
    element("h2", {}, "Keys"),
    element("dl", {}, ...rows),
    close,
  );
  return dialog;
}

interface Targets {
  search: HTMLInputElement;
  tabs: HTMLElement[];
  main: HTMLElement;
  help: HTMLDialogElement;
}

export function listenForKeys({ search, tabs, main, help }: Targets): void {
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || help.open) return;
    const { key, target } = event;
    const typing =
      target instanceof HTMLSelectElement || (target instanceof HTMLInputElement && target.type === "search");
    if (target === search && (key === "ArrowDown" || key === "Enter")) step(main, 1);
    else if (typing) return;
    else if (key === "/") search.select();
    else if (key === "?") help.showModal();
    else if (key === "j" || key === "k") step(main, key === "j" ? 1 : -1);
    else if (key.startsWith("Arrow") && target instanceof Element && target.matches(".entry")) {
      step(main, key === "ArrowDown" || key === "ArrowRight" ? 1 : -1);
    } else if (/^\d$/.test(key)) tabs[Number(key) - 1]?.click();
    else return;
    event.preventDefault();
  });
}

/** Goes to the next entry. One in a list opens at once, since the list stays in sight. */
function step(main: HTMLElement, by: number): void {
  const entries = [...main.querySelectorAll<HTMLElement>(".entry, .list > .more")];
  const focused = entries.findIndex((entry) => entry.matches(":focus"));
  const current = focused >= 0 ? focused : entries.findIndex((entry) => entry.hasAttribute("aria-current"));
  const next = entries[current + by];
  next?.focus();
  if (next?.closest(".list")) next.click();
}
