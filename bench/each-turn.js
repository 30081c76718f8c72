// What an agent feels after a turn, with a loopback Colony that takes 80 ms to answer.
import { bareNode, measure, mediansInTurns } from "./measure.js";
import { against, milliseconds, onColony, printTable } from "./support.js";
import { workspace } from "./workspace.js";

const DELAY_MS = 80;

/** `prepare` gets a machine and the notebook's folder, and returns the work of a round. */
async function beside({ command, notebook, rounds }, { title, roundTrips, target, tagsWrites }, prepare) {
  const [{ colony, agent }, memory] = await Promise.all([onColony({}, { tagsWrites }), workspace(notebook)]);
  const work = await prepare((words, input) => measure([...command, ...words], agent, input), memory);
  await work();
  colony.delay = DELAY_MS;
  const counted = async () => {
    colony.log = [];
    return { ...(await work()), requests: colony.log.length, trips: colony.roundTrips };
  };
  const [our, node] = await mediansInTurns(rounds, [counted, () => bareNode(agent)]);
  await colony.stop();
  const floor = node.ms + roundTrips * DELAY_MS;
  const times = [our.ms, our.cpu, floor].map(milliseconds);
  const trips = against(our.trips, roundTrips, 0);
  return [title, tagsWrites ? "yes" : "no", ...times, against(our.ms / floor, target), our.requests, trips];
}

/** `words` saves the folder that follows them. */
const savedBy = (title, words) => async (setting) => {
  const prepare = async (run, { folder, edit }) => {
    await run([...words, folder]);
    return () => {
      edit();
      return run([...words, folder]);
    };
  };
  const rows = [];
  for (const tagsWrites of [true, false]) {
    rows.push(await beside(setting, { title, roundTrips: 1, target: 1.8, tagsWrites }, prepare));
  }
  const figures = ["Ours", "Processor time", "Floor", "Ours / floor", "Requests", "Round trips"];
  printTable(["At 80 ms a request", "A write's answer has its ETag", ...figures], rows);
};

export const save = savedBy("A small edit, by `backup`", ["backup", "--from"]);
export const sync = savedBy("A small edit, by `sync`", ["sync", "--dir"]);
