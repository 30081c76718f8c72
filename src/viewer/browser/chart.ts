import { size } from "../../text/amounts.js";
import { element, fill, svg } from "./dom.js";
import { clock, date, moment } from "./format.js";
import type { Memory, Snapshot } from "./memory.js";
import { colourOf, link, titleOf } from "./parts.js";
import { go } from "./route.js";

const DAY = 86_400_000;
const TICKS = [0, 25, 50, 75, 100];
/** The share of the plot's height that the largest size reaches, which leaves room for a mark above it. */
const PEAK = 84;
/** The share of the width that goes by count and not by time, so that a quiet year leaves room for a busy day. */
const SHARE_BY_COUNT = 0.5;
const MAX_NAMED_MACHINES = 6;

/** A snapshot, and where it stands in per cent from the plot's top left. */
interface Point {
  snapshot: Snapshot;
  time: number;
  x: number;
  y: number;
}

/** The memory's size over time. It is a slider, whose value is a snapshot. */
export function chart(memory: Memory): { root: HTMLElement; point(snapshot: Snapshot): void } {
  const { points, smallest, largest } = layOut(memory.snapshots);
  const marks = points.flatMap((point) => [
    ...(point.snapshot.pinned ? [placed(element("span", "mark pin"), point)] : []),
    ...(memory.lossy.has(point.snapshot.id) ? [placed(element("span", "mark loss"), point)] : []),
  ]);
  const [cursor, tip] = [element("span", "cursor"), element("span", "tip")];
  const range = { "aria-valuemin": 0, "aria-valuemax": memory.newest.index };
  const slider = { class: "plot", role: "slider", tabindex: 0, "aria-label": "Size over time", ...range };
  const plot = element("div", slider, area(points), lanes(memory, points), cursor, ...marks, tip);

  let chosen = memory.newest;
  const nearest = ({ clientX }: MouseEvent): Point => {
    const { left, width } = plot.getBoundingClientRect();
    const distance = ({ x }: Point): number => Math.abs(left + (x * width) / 100 - clientX);
    return points.reduce((best, point) => (distance(point) <= distance(best) ? point : best));
  };
  /** A mark stands for its own snapshot, however close the next one is. */
  const under = (event: MouseEvent): Point =>
    points[Number(event.target instanceof HTMLElement ? event.target.dataset.index : Number.NaN)] ?? nearest(event);
  plot.addEventListener("click", (event) => go({ at: under(event).snapshot.id }));
  plot.addEventListener("pointermove", (event) => {
    const { snapshot, x } = under(event);
    fill(tip, element("strong", {}, titleOf(snapshot)), `${moment(snapshot.time)} · ${size(snapshot.bytes)}`);
    tip.style.left = `${x}%`;
    tip.style.translate = `-${x}%`;
  });
  plot.addEventListener("keydown", (event) => {
    const steps: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };
    const step = steps[event.key];
    if (step === undefined) return;
    event.preventDefault();
    go({ at: memory.snapshots[Math.max(0, Math.min(chosen.index + step, memory.newest.index))]?.id });
  });

  return {
    root: element("section", "chart", legend(memory, [smallest, largest]), plot, axisOf(points)),
    point(snapshot: Snapshot): void {
      chosen = snapshot;
      const { x = 0, y = 0 } = points[snapshot.index] ?? {};
      cursor.style.left = `${x}%`;
      cursor.style.top = `${y}%`;
      plot.setAttribute("aria-valuenow", String(snapshot.index));
      plot.setAttribute("aria-valuetext", `${moment(snapshot.time)}, ${size(snapshot.bytes)}`);
    },
  };
}

function layOut(snapshots: Snapshot[]): { points: Point[]; smallest: number; largest: number } {
  // Order is the order of commits, so a clock that ran backwards stands still here.
  let latest = 0;
  const times = snapshots.map(({ time }) => {
    latest = Math.max(latest, Date.parse(time) || 0);
    return latest;
  });
  const start = times[0] ?? 0;
  const span = latest - start;
  const sizes = snapshots.map(({ bytes }) => bytes);
  const [smallest, largest] = [Math.min(...sizes), Math.max(...sizes)];
  // From zero, the growth of a large memory would be a flat line.
  const floor = Math.max(0, smallest - Math.max((largest - smallest) / 4, largest / 20));
  const byCount = span > 0 ? SHARE_BY_COUNT : 1;
  const points = snapshots.map((snapshot, index) => {
    const time = times[index] ?? start;
    const x = 100 * (((1 - byCount) * (time - start)) / (span || 1) + (byCount * index) / (snapshots.length - 1 || 1));
    return { snapshot, time, x, y: 100 - (PEAK * (snapshot.bytes - floor)) / (largest - floor || 1) };
  });
  return { points, smallest, largest };
}

function axisOf(points: Point[]): HTMLElement {
  const timeAt = (x: number): number => {
    const [left, right] = [points.findLast((point) => point.x <= x), points.find((point) => point.x > x)];
    if (!left || !right) return left?.time ?? 0;
    return left.time + ((right.time - left.time) * (x - left.x)) / (right.x - left.x);
  };
  const format = timeAt(100) - timeAt(0) > 2 * DAY ? date : clock;
  return element("div", "axis", ...TICKS.map((x) => element("span", {}, format(timeAt(x)))));
}

function placed(mark: HTMLElement, { snapshot, x, y }: Point): HTMLElement {
  mark.dataset.index = String(snapshot.index);
  mark.style.left = `${x}%`;
  mark.style.top = `${y}%`;
  return mark;
}

const stretched = (className: string, ...paths: SVGElement[]): SVGElement =>
  svg(
    "svg",
    { class: className, viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
    ...paths,
  );

function area(points: Point[]): SVGElement {
  const line = `M0 ${points[0]?.y}${points.map(({ x, y }) => `H${x}V${y}`).join("")}H100`;
  return stretched(
    "area",
    svg("path", { class: "under", d: `${line}V100H0Z` }),
    svg("path", { class: "over", d: line }),
  );
}

/** A tick for each snapshot, in its machine's colour. */
function lanes(memory: Memory, points: Point[]): SVGElement {
  const paths = [undefined, ...memory.machines].map((machine) => {
    const own = points.filter(({ snapshot }) => snapshot.origin.machine === machine);
    return svg("path", { class: colourOf(memory, machine), d: own.map(({ x }) => `M${x} 0V100`).join("") });
  });
  return stretched("ticks", ...paths);
}

function legend(memory: Memory, sizes: number[]): HTMLElement {
  const machines = memory.machines.slice(0, MAX_NAMED_MACHINES);
  return element(
    "div",
    "legend",
    element("span", "caption", `Size over time: ${[...new Set(sizes.map(size))].join(" to ")}`),
    ...machines.map((machine) => link({ machine }, `machine ${colourOf(memory, machine)}`, machine)),
    memory.data.losses.length > 0 && element("span", {}, element("span", "mark loss"), "loss"),
    memory.snapshots.some(({ pinned }) => pinned) && element("span", {}, element("span", "mark pin"), "pin"),
  );
}
