import { existsSync } from 'node:fs';
import type { Environment } from '../app/environment.js';
import { agentIdOf } from '../character/parse.js';
import type { LoadedCharacter } from '../character/types.js';
import { TroupeError } from '../core/errors.js';
import { isUuid, type UUID } from '../core/ids.js';
import type { RoomInfo } from '../core/responder.js';
import { Traces } from '../gateway/traces/index.js';
import { platformName } from '../runtime/prompt.js';
import type { Store } from '../store/index.js';
import { ReplayRepository } from '../store/replay.js';
import { type Cost, sumOf } from '../testing/scenarios/cost.js';
import { type Answer, type Comparison, replay } from '../testing/scenarios/replay.js';
import { loadNamed } from './characters.js';
import { withLiveStore } from './live-store.js';
import { printJson, printLines, utcTime } from './printing.js';
import { INTERRUPTED } from './signals.js';
import type { TestOptions } from './test.js';
import { counted, describeCost, hanging, sideBySide } from './test-layout.js';

const DEFAULT_TURNS = 5;
const MAX_TURNS = 100;
const LISTED_ROOMS = 15;
const HOW_TO = 'troupe test --replay ROOM [CHARACTER_FILE]';

/** Only reads the store, so it works while the gateway runs. */
export async function replayRoom(
  environment: Environment,
  paths: readonly string[],
  { replay: target, turns, json }: TestOptions,
  signalled: Promise<void>,
): Promise<number> {
  const count = turnCountOf(turns);
  return withLiveStore(environment, async (store) => {
    // In "--replay ada.json", the file is not the room.
    if (typeof target !== 'string' || existsSync(target)) return listRooms(store, json);
    const { room, until } = await locate(store, environment, target);
    const past = new ReplayRepository(store.session);
    const { loaded, agentId } = castAgain(
      await loadNamed(paths, environment),
      await past.agentsIn(room.id),
      paths,
    );
    const [first, ...rest] = await past.turns({
      roomId: room.id,
      agentId,
      afterSeq: room.historyAfter,
      until,
      count,
    });
    if (!first) throw nothingToReplay();

    const stopped = new AbortController();
    void signalled.then(() => stopped.abort(new Error('It was interrupted.')));
    const plan = `Replaying ${counted(rest.length + 1, 'turn')} of ${describeRoom(room)} with ${loaded.character.name}'s real model. Nothing is sent.`;
    if (!json) printLines(hanging('', plan));
    const done: Comparison[] = [];
    const onTurn = (comparison: Comparison): void => {
      done.push(comparison);
      if (!json) printLines(describeTurn(comparison));
    };
    const spent = await replay(environment, {
      store,
      room,
      loaded,
      turns: [first, ...rest],
      signal: stopped.signal,
      onTurn,
    });
    report(done, spent, json);
    if (stopped.signal.aborted) return INTERRUPTED;
    return done.some(({ replayed }) => replayed.error) ? 1 : 0;
  });
}

function turnCountOf(text = String(DEFAULT_TURNS)): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MAX_TURNS) return Number(text);
  throw new TroupeError('USAGE', `--turns must be a whole number from 1 to ${MAX_TURNS}.`);
}

async function listRooms(store: Store, json: boolean | undefined): Promise<number> {
  const rooms = [];
  for (const active of await new ReplayRepository(store.session).activeRooms(LISTED_ROOMS)) {
    const room = await store.rooms.get(active.id);
    if (room) rooms.push({ ...active, source: room.source, description: describeRoom(room) });
  }
  const lines = rooms.flatMap(({ id, description, turns, lastTurnAt }) => [
    id,
    ...hanging('  ', `${description}: ${counted(turns, 'turn')}, the last at ${utcTime(lastTurnAt)}`),
  ]);
  if (json) printJson({ rooms });
  else printLines(rooms.length > 0 ? [...lines, '', HOW_TO] : ['The bot has answered nobody yet.']);
  return 0;
}

/** A message stands for its room, up to and including its own turn. */
async function locate(
  store: Store,
  environment: Environment,
  target: string,
): Promise<{ room: RoomInfo; until?: number }> {
  const named = isUuid(target) && (await store.rooms.get(target));
  if (named) return { room: named };
  const [trace, other] = await new Traces(store, environment).find(target);
  const room = trace && !other && (await store.rooms.get(trace.room.id));
  if (room) return { room, until: trace.turn?.startedAt ?? trace.receivedAt };
  const problem = other ? 'Several messages have that id.' : 'No stored room or message has that id or link.';
  throw new TroupeError('NO_SUCH_ROOM', `${problem} "troupe test --replay" lists the rooms.`);
}

/** A character that was named on purpose may take the part of the only one that spoke, whatever it is called now. */
function castAgain(
  characters: readonly LoadedCharacter[],
  speakers: readonly UUID[],
  paths: readonly string[],
): { loaded: LoadedCharacter; agentId: UUID } {
  const [speaker] = speakers;
  if (!speaker) throw nothingToReplay();
  const [same, other] = characters.filter(({ character }) => speakers.includes(agentIdOf(character)));
  if (same && !other) return { loaded: same, agentId: agentIdOf(same.character) };
  const [only] = characters;
  if (only && paths.length > 0 && characters.length === 1 && speakers.length === 1)
    return { loaded: only, agentId: speaker };
  throw new TroupeError('NO_CHARACTER', `Name the file of one character that spoke there: ${HOW_TO}`);
}

function nothingToReplay(): TroupeError {
  const why = 'The character has had no turn there, or its messages have been removed or hidden by /reset.';
  return new TroupeError('NOTHING_TO_REPLAY', `There is nothing to replay. ${why}`);
}

function report(turns: readonly Comparison[], spent: Cost, json: boolean | undefined): void {
  const [stored, replayed] = (['stored', 'replayed'] as const).map((side) => {
    const costs = turns.flatMap((turn) => turn[side].cost ?? []);
    return costs.length === turns.length ? sumOf(costs) : undefined;
  });
  if (json) printJson({ turns, totals: { stored, replayed }, spent });
  else {
    const totals = sideBySide(['Stored', describeCost(stored)], ['New', describeCost(replayed)]);
    const bill = hanging('', `This replay spent ${describeCost(spent)}.`);
    printLines(['', `Total of ${counted(turns.length, 'turn')}`, ...totals, '', ...bill]);
  }
}

function describeTurn({ at, messages, stored, replayed }: Comparison): string[] {
  return [
    '',
    utcTime(at),
    ...messages.flatMap(({ from, text }) => hanging('> ', `${from}: ${text}`, '> ')),
    ...sideBySide(describeAnswer('Stored', stored), describeAnswer('New', replayed)),
  ];
}

function describeAnswer(heading: string, { replies, calls, cost, error }: Answer): string[] {
  const ending = error ? [`(failed: ${error})`] : replies.length === 0 ? ['(silence)'] : [];
  return [
    `${heading} (${describeCost(cost)})`,
    ...calls.map((name) => `(called ${name})`),
    ...replies,
    ...ending,
  ];
}

function describeRoom({ source, name, place }: RoomInfo): string {
  const kind = place?.kind === 'direct' ? 'direct chat' : place?.threadId ? 'thread' : 'room';
  return `${platformName(source)} ${kind} ${name ?? place?.threadId ?? place?.chatId ?? ''}`.trim();
}
