import { join } from 'node:path';
import { figure, median, range } from '../rig/figures.js';
import { Stage } from '../rig/stage.js';
import { fill, type Size } from './fill.js';
import { AT_ONCE, FIRST_CHAT, type Finding, troupe } from './part.js';

const SMALL: Size = { rooms: 100, messages: 10_000 };
const MOST_RISE = 0.5;
const ROUNDS = 5;

/** Resolves to the CPU ms of a message. */
type Round = () => Promise<number>;

/** Starts a gateway on a store of this size, and warms its compiler and its caches. */
async function prepare(stage: Stage, size: Size, isShort: boolean): Promise<Round> {
  const count = isShort ? 100 : 300;
  const talkers = range(FIRST_CHAT, Math.min(size.rooms, count));
  const chats = range(0, count).map((index) => talkers[index % talkers.length]);
  const dataDir = join(stage.folder, 'data');
  const launch = troupe({ TROUPE_DATA_DIR: dataDir });
  await stage.connect(launch);
  await stage.talk({ chats: talkers, turns: 1, atOnce: AT_ONCE });
  await stage.settle();
  await stage.stopAll();
  await fill(dataDir, size);
  await stage.connect(launch);
  // One at a time, or a cold disk could make an embedding late, and the gateway would rest the model.
  await stage.talk({ chats, turns: 1, atOnce: 1 });
  return async () => {
    const before = stage.model.embeddingCalls;
    const { cpuMsPerMessage } = await stage.costOf({ chats, turns: 1, atOnce: AT_ONCE });
    if (stage.model.embeddingCalls - before < count) throw new Error('Some turns did not search by meaning.');
    return cpuMsPerMessage;
  };
}

/** The two take turns, because a shared machine's speed drifts by more than the target allows. */
async function costs(large: Size, isShort: boolean): Promise<[number, number]> {
  return Stage.use((one) =>
    Stage.use(async (other) => {
      const [ofLarge, ofSmall] = [await prepare(one, large, isShort), await prepare(other, SMALL, isShort)];
      const [before, after]: number[][] = [[], []];
      while (after.length < ROUNDS) {
        before.push(await ofSmall());
        after.push(await ofLarge());
      }
      return [median(before), median(after)];
    }),
  );
}

async function compare(large: Size, isShort: boolean): Promise<Finding[]> {
  const [before, after] = await costs(large, isShort);
  const named = ({ messages, rooms }: Size): string =>
    `${figure(messages)} messages in ${figure(rooms)} rooms`;
  return [
    {
      what: `CPU ms a message, from ${named(SMALL)} to ${named(large)}`,
      measured: `${figure(before)} to ${figure(after)}, ${figure(after / before)} ×`,
      target: { text: `under ${1 + MOST_RISE} ×`, isMet: after / before < 1 + MOST_RISE },
    },
  ];
}

const timesLarger = (isShort: boolean): number => (isShort ? 10 : 100);

/** The same rooms, each with a longer past. */
export const history = (isShort: boolean): Promise<Finding[]> =>
  compare({ rooms: SMALL.rooms, messages: SMALL.messages * timesLarger(isShort) }, isShort);

/** More rooms, each with the same past. */
export const rooms = (isShort: boolean): Promise<Finding[]> =>
  compare(
    { rooms: SMALL.rooms * timesLarger(isShort), messages: SMALL.messages * timesLarger(isShort) },
    isShort,
  );
