// Takes some snapshots' changes out of the newest memory, and keeps all that came after them.
import { type Documents, documentsOf, textsOf } from "../format/documents.js";
import { byCodePoint } from "../format/json.js";
import type { Visit } from "../repository/store.js";
import { type Difference, joined } from "../repository/walk.js";
import { isInBinaryForm } from "../text/binary-form.js";
import { mergeText } from "../text/merge/text.js";
import { countChangedLines } from "../text/patch.js";
import { NO_TEXT, sameText, type Text } from "../text/text.js";
import { someStringOf } from "../text/utf8.js";
import { Offspring } from "./offspring.js";
import type { Step } from "./steps.js";
import type { TextChange } from "./text-change.js";

/** One file's change by one or several snapshots in a row. */
interface Deed {
  /** What the file is called by now. */
  name: string;
  /** Its names before and after the change. */
  from: string | null;
  to: string | null;
  before: Text | undefined;
  after: Text | undefined;
  /** The snapshot that holds `before`. */
  parent: string;
}

export interface Reversal {
  documents: Documents;
  /** Files in which something of the change stays, each with the snapshot that has it as it was before. */
  conflicts: { name: string; snapshot_id: string }[];
  /** The files that come back, by the snapshot that last had them. */
  revived: Map<string, string[]>;
}

/** A losing version that sync set aside was never the memory, so nothing counts as a change from it. */
export async function* sharedOnly(walk: AsyncIterable<Visit>): AsyncGenerator<Visit> {
  let aside: Difference | undefined;
  let afterGap = false;
  for await (const visit of walk) {
    const { before, after } = joined(aside, visit);
    afterGap ||= visit.afterGap;
    aside = visit.info.side && { before, after };
    if (aside) continue;
    yield { ...visit, before, after, afterGap };
    afterGap = false;
  }
}

export class Undo {
  readonly #deeds: Deed[] = [];
  readonly #byName = new Map<string, Deed[]>();
  readonly #offspring = new Offspring();

  /** `hasEntries` tells Hermes's memory files. */
  constructor(private readonly hasEntries: (name: string) => boolean = () => false) {}

  /** Every name that the changed files have had. */
  get names(): string[] {
    return [...new Set(this.#deeds.flatMap(namesOf))];
  }

  /** Takes every step from the first that is to be undone. */
  add(step: Step, undone: boolean): void {
    this.#offspring.add(step, undone);
    for (const { from, to } of step.changes) {
      const deeds = from !== null && to !== null && from !== to && this.#byName.get(from);
      if (!deeds) continue;
      for (const deed of deeds) deed.name = to;
      this.#byName.delete(from);
      this.#byName.set(to, deeds);
    }
    if (undone) for (const change of step.changes) this.#record(change, step);
  }

  #record({ from, to }: TextChange, step: Step): void {
    const name = to ?? from ?? "";
    const before = from === null ? undefined : textsOf(step.before).get(from);
    const after = to === null ? undefined : textsOf(step.after).get(to);
    const earlier = this.#byName.get(name) ?? [];
    const last = earlier.at(-1);
    if (last && last.to === from && sameText(last.after, before)) {
      Object.assign(last, { to, after });
      return;
    }
    const deed = { name, from, to, before, after, parent: step.parent ?? "" };
    this.#deeds.push(deed);
    this.#byName.set(name, [...earlier, deed]);
  }

  /** `newest` is the memory of the last step, and `given` is that or a folder's copy of it. */
  from(given: Documents, newest: Documents, wanted: (name: string) => boolean): Reversal {
    const texts = new Map(textsOf(given));
    const documents = documentsOf(texts);
    const conflicts = new Map<string, string>();
    const deeds = this.#deeds.filter((deed) => namesOf(deed).some(wanted)).reverse();
    for (const deed of deeds) {
      const { text, clean } = this.#without(deed, texts.get(deed.name));
      if (text) texts.set(deed.name, text);
      else texts.delete(deed.name);
      if (!clean) conflicts.set(deed.name, deed.parent);
    }
    const parent = deeds.at(-1)?.parent ?? "";
    const touched = new Set(deeds.map(({ name }) => name));
    const stays = this.#offspring.removeFrom(texts, textsOf(newest), (name) => touched.has(name) || wanted(name));
    for (const name of stays) if (!conflicts.has(name)) conflicts.set(name, parent);
    renameBack(deeds, texts, conflicts);

    const revived = new Map<string, string[]>();
    for (const { from, parent } of deeds) {
      if (from === null || given.has(from) || !documents.has(from)) continue;
      if (revived.get(parent)?.push(from) === undefined) revived.set(parent, [from]);
    }
    const sorted = [...conflicts].sort(([left], [right]) => byCodePoint(left, right));
    return { documents, revived, conflicts: sorted.map(([name, snapshot_id]) => ({ name, snapshot_id })) };
  }

  #without({ name, before, after }: Deed, current: Text | undefined): { text?: Text; clean: boolean } {
    if (sameText(current, after)) return { text: before, clean: true };
    if (sameText(current, before) || sameText(before, after)) return { text: current, clean: true };
    const [base, theirs] = [after ?? NO_TEXT, before ?? NO_TEXT];
    // A file that was deleted later stays deleted, so what the change took out of it cannot come back.
    if (!current) return { clean: !isInBinaryForm(theirs) && countChangedLines(theirs, base).removed === 0 };
    const { text, lost } = mergeText(name, { base, ours: current, theirs }, { hasEntries: this.hasEntries(name) });
    const isGone = !before && !someStringOf(text, (piece) => piece.trim() !== "");
    return { text: isGone ? undefined : text, clean: !lost };
  }
}

const namesOf = ({ name, from, to }: Deed): string[] => [name, from ?? name, to ?? name];

/** Newest first. A file that was renamed again later keeps that later name. */
function renameBack(deeds: Deed[], documents: Map<string, Text>, conflicts: Map<string, string>): void {
  const places = new Map<string, string>();
  for (const { name, from, to, parent } of deeds) {
    const place = places.get(name) ?? name;
    const document = documents.get(place);
    if (from === null || from === to || place !== (to ?? name) || place === from || document === undefined) continue;
    if (documents.has(from)) conflicts.set(place, parent);
    else {
      documents.delete(place);
      documents.set(from, document);
      places.set(name, from);
    }
  }
}
