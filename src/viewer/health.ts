import type { Warning } from "../errors.js";
import type { Visit } from "../repository/store.js";
import type { Finding } from "./data.js";

const DAY = 86_400_000;
const STALE_DAYS = 7;

interface Facts {
  newest: Visit["info"];
  snapshots: number;
  /** What reading the whole history met with. */
  warnings: Warning[];
  now: Date;
}

/** What the label itself tells. This machine's set-up is for `doctor` to judge. */
export function healthOf({ newest, snapshots, warnings, now }: Facts): Finding[] {
  const days = Math.floor((now.getTime() - Date.parse(newest.created_at)) / DAY);
  const trouble = warnings.map(({ code, message }): Finding => {
    return { state: "bad", title: code, detail: message, command: "colony-memory verify" };
  });
  const readable: Finding = {
    state: "good",
    title: "The whole history can be read",
    detail: `${snapshots === 1 ? "Its one snapshot was" : `All ${snapshots} snapshots were`} opened to write this page.`,
  };
  return [
    ...(trouble.length > 0 ? trouble : [readable]),
    days > STALE_DAYS
      ? {
          state: "note",
          title: `Nothing was saved for ${days} days`,
          detail: "If the agent has been at work since, its memory is not being saved.",
          command: "colony-memory doctor",
        }
      : {
          state: "good",
          title: "Saved recently",
          detail: `The newest snapshot was less than ${days < 1 ? "a day" : `${days + 1} days`} old when this page was written.`,
        },
    newest.encrypted
      ? {
          state: "good",
          title: "Encrypted",
          detail: "The vault cannot read this memory. This page holds it in plain text.",
        }
      : {
          state: "note",
          title: "Not encrypted",
          detail: "Whoever can read the vault can read this memory. A secret encrypts it.",
          command: "colony-memory keygen",
        },
    newest.signed
      ? { state: "good", title: "Signed", detail: `The newest snapshot is signed by ${newest.issuer}.` }
      : {
          state: "note",
          title: "Not signed",
          detail: "Whoever can write to the vault can give a snapshot any origin.",
        },
    ...(newest.format === 1 ? [FORMAT_1] : []),
  ];
}

const FORMAT_1: Finding = {
  state: "note",
  title: "Stored in format 1",
  detail: "It keeps every snapshot whole, and does not record where one came from.",
  command: "colony-memory migrate",
};
