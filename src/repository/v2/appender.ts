import type { Content } from "../../format/attributes.js";
import type { Pin } from "../../format/pins.js";
import { TAIL_BYTES } from "../../format/v2/files.js";
import { MAX_CHAIN_BYTES, MAX_CHAIN_RECORDS } from "../../format/v2/framing.js";
import { without } from "../../format/v2/live.js";
import { USUAL_RATIO } from "../../format/v2/pack.js";
import type { Description, StoredRecord } from "../../format/v2/record.js";
import { Replay } from "../../format/v2/replay.js";
import type { Root } from "../../format/v2/root.js";
import { isRun, loose, type Run, recordCount, type Section } from "../../format/v2/section.js";
import { MB, sizeOf } from "../../limits.js";
import { contentOf, type History, type Step } from "./history.js";

/** A chain ends once reading it costs this many times what a fresh base would. */
const CHAIN_COST = 1.6;
/** Or once replaying it takes about as long as starting the process. */
const CHAIN_RECORDS = 1500;

/** Ended chains of fewer bytes may wait for the commit. */
const UNPACKED_BYTES = 8 * MB;

/** `auto` writes a base when the chain has grown dear; `avoid` only at the format's limits. */
export type BasePolicy = "always" | "auto" | "avoid";

/** What one byte of this chain's documents takes in the vault. */
function storedRatio(history: History, [first]: readonly Section[]): number {
  return first ? history.storedBytes([first]) / first.size : (USUAL_RATIO * 4) / 3;
}

/** Adds snapshots to a root, each as changes or as a new base. */
export class Appender {
  #root: Root;
  #open: StoredRecord[] = [];
  #replay: Replay | undefined;
  #chain = { records: 0, size: 0, stored: 0 };
  readonly #moved: number[] = [];
  readonly #ratio: number;

  /** `head` is the newest snapshot, if the next may build on it. */
  constructor(history: History, head: Step | undefined, root = history.root) {
    const chain = history.chains.at(-1) ?? [];
    const last = root.sections.at(-1);
    this.#root = { ...root, live: [...root.live], sections: [...root.sections] };
    this.#ratio = storedRatio(history, chain);
    if (last && !isRun(last)) {
      this.#root.sections.pop();
      this.#open = [...last.records];
    }
    if (!head || head.record.seq !== last?.last) return;
    this.#replay = head.replay.clone();
    const size = sizeOf(chain);
    this.#chain = { records: recordCount(chain), size, stored: history.storedBytes(chain) };
  }

  get root(): Root {
    return without({ ...this.#root, sections: [...this.#root.sections, ...loose([...this.#open])] }, this.#moved);
  }

  get lastId(): string | undefined {
    return this.#root.last_id ?? undefined;
  }

  add(description: Description, content: Content, policy: BasePolicy = "auto", seq = this.#root.next): Step {
    let replay = this.#replay;
    let record = policy === "always" ? undefined : replay?.extend(seq, description, content, false);
    if (!replay || !record || this.#endsChain(record, replay, policy)) {
      this.#root.sections.push(...loose(this.#open));
      this.#open = [];
      this.#chain = { records: 0, size: 0, stored: 0 };
      replay = new Replay();
      record = replay.extend(seq, description, content, true);
    }
    this.#replay = replay;
    this.#open.push(record);
    this.#chain = this.#chainWith(record);
    const id = description.meta.snapshot_id;
    this.#root.live.push(seq);
    this.#root.next = Math.max(this.#root.next, seq + 1);
    if (id > (this.#root.last_id ?? "")) this.#root.last_id = id;
    return { record, replay };
  }

  pin({ record }: Step, pin: Pin | undefined): void {
    if (pin) this.#root.pins = new Map([...this.#root.pins, [record.seq, pin]]);
  }

  /** After adding older snapshots, puts the newest behind them, so that it stays the newest. */
  moveToEnd(step: Step): void {
    const { record } = step;
    this.pin(this.add(record.description, contentOf(step)), this.#root.pins.get(record.seq));
    this.#moved.push(record.seq);
  }

  /** Has `pack` turn the chains that have ended into runs, once they take much memory. */
  async packEnded(pack: (sections: Section[]) => Promise<Run[]>): Promise<void> {
    const { sections } = this.#root;
    if (sizeOf(sections.filter((section) => !isRun(section))) > UNPACKED_BYTES)
      this.#root.sections = await pack(sections);
  }

  #chainWith(record: StoredRecord): { records: number; size: number; stored: number } {
    const { records, size, stored } = this.#chain;
    return { records: records + 1, size: size + record.size, stored: stored + record.size * this.#ratio };
  }

  #endsChain(record: StoredRecord, replay: Replay, policy: BasePolicy): boolean {
    const { records, size, stored } = this.#chainWith(record);
    if (records > MAX_CHAIN_RECORDS || size > MAX_CHAIN_BYTES) return true;
    if (policy === "avoid") return false;
    // A chain that fits in the tail costs no request of its own, however long it is.
    const dear = stored > Math.max(CHAIN_COST * replay.size * this.#ratio, TAIL_BYTES);
    return dear || records > CHAIN_RECORDS || size > 2 * replay.size + 8 * MB;
  }
}
