import type { Place } from '../../core/chat.js';
import { describeError } from '../../core/errors.js';
import { newId } from '../../core/ids.js';
import type { PendingEvent } from '../../store/inbox.js';
import type { OpenTurn } from '../../store/turns.js';
import { mayStop, runCommand } from '../commands/run.js';
import type { Account } from '../context.js';
import type { RoomHold } from '../dispatch/hold.js';
import { Lane } from '../dispatch/lane.js';
import { applyMembership, applyMove, askForAccess } from '../inbound/room-events.js';
import { type CommandWork, isWork, type MessageWork, type Work } from '../inbound/work.js';
import { enqueue } from '../outbound/compose.js';
import { Stances } from '../routing/stances.js';
import type { TurnLimit } from '../routing/turn-limit.js';
import { isTooOld, TOO_OLD } from '../routing/verdict.js';
import type { TurnScene } from './active-turn.js';
import { type Claim, OVER_TURN_LIMIT, type Plan, plan, pointerTo } from './plan.js';
import type { Quarantine } from './quarantine.js';
import { endTurn, failTurn, runTurn, StopRequest } from './run-turn.js';
import { slowDownNotice } from './slow-down.js';

/** How much of a room's backlog is in memory at once. */
const WINDOW = 50;
/** An album's pictures arrive one by one, with nothing to mark the last. */
const ALBUM_WAIT_MS = 800;
const MAX_CRASHES = 5;

export interface TurnServices {
  turnLimit: TurnLimit;
  quarantine: Quarantine;
}

interface RunningTurn {
  scene: TurnScene;
  interrupt: AbortController;
  /** Judging a `/stop` can cost a platform call, so each is judged once. */
  lastStopSeen: number;
}

/** Works through one room's inbox, in order, for the length of a visit. */
export class RoomQueue {
  readonly #hold: RoomHold;
  readonly #account: Account;
  readonly #services: TurnServices;
  readonly #deliver: () => void;
  readonly #stopWatch = new Lane(() => this.#interruptIfStopped());
  #running: RunningTurn | undefined;
  /** Only a crash, a shutdown, a retry or a `/stop` leaves a turn open, so most steps need not look. */
  #mayHaveOpenTurn = true;

  constructor(hold: RoomHold, account: Account, services: TurnServices, deliver: () => void) {
    this.#hold = hold;
    this.#account = account;
    this.#services = services;
    this.#deliver = deliver;
  }

  lookForStop(): void {
    if (this.#running) this.#stopWatch.kick();
  }

  /** Does the next piece of work: at most one turn. False when there was none. */
  async step(): Promise<boolean> {
    const { room, context } = this.#hold;
    const { place } = room;
    if (!place) return false;
    const open = this.#mayHaveOpenTurn ? await context.store.turns.open<Claim>(room.id) : undefined;
    const waiting = await context.store.inbox.pending<Work>(room.id, WINDOW);
    this.#mayHaveOpenTurn = open !== undefined;
    const urgent =
      waiting.length < WINDOW ? waiting.find(({ isUrgent }) => isUrgent) : (await this.#stops())[0];
    const next = urgent ?? waiting[0];
    if (open && !urgent) await this.#resume(open, waiting);
    else if (!next) return false;
    else await this.#guarded(next, () => this.#handle(place, next, waiting, open));
    return true;
  }

  async #handle(
    place: Place,
    next: PendingEvent<Work>,
    waiting: readonly PendingEvent<Work>[],
    open: OpenTurn<Claim> | undefined,
  ): Promise<void> {
    const scene = { hold: this.#hold, account: this.#account, place };
    if (isWork(next, 'message')) {
      this.#mayHaveOpenTurn =
        next.isRetried && (await this.#hold.write((tx) => tx.turns.reopenFor(next.seq)));
      return this.#mayHaveOpenTurn ? undefined : this.#converse(place, leadingMessages(waiting));
    }
    if (isWork(next, 'command')) {
      const running = open && this.#sceneOf(open, true);
      const stopsTurn = running !== undefined && (await mayStop(running, next));
      if (stopsTurn) await endTurn(running, 'stopped', 'stopped');
      await runCommand(scene, next, stopsTurn, this.#services.turnLimit);
    } else if (isWork(next, 'membership')) await applyMembership(scene, next);
    else if (isWork(next, 'request')) await askForAccess(scene, next);
    else if (isWork(next, 'move')) await applyMove(scene, next);
    this.#deliver();
  }

  /** An event that we cannot even decide on must not block its room. */
  async #guarded(event: PendingEvent<Work>, work: () => Promise<void>): Promise<void> {
    const { context } = this.#hold;
    try {
      await work();
    } catch (error) {
      if (this.#hold.isInterruption(error)) throw error;
      context.logger.error(
        { err: error, roomId: this.#hold.room.id },
        'Set aside an event that cannot be handled',
      );
      await this.#hold.write((tx) =>
        tx.inbox.fail([event.seq], context.secrets.redact(describeError(error))),
      );
      if (event.authorId) context.observers.decided(this.#hold.room.source, { state: 'failed' });
      this.#mayHaveOpenTurn = true;
    }
  }

  async #converse(place: Place, messages: readonly PendingEvent<MessageWork>[]): Promise<void> {
    const hold = this.#hold;
    const { store, clock } = hold.context;
    const last = messages.at(-1);
    const albumWaitMs = last?.details.albumId ? last.receivedAt + ALBUM_WAIT_MS - clock.now() : 0;
    if (albumWaitMs > 0) return clock.sleep(Math.min(albumWaitMs, ALBUM_WAIT_MS), hold.signal);

    const stances = await Stances.load(store, hold.room, this.#account.agents);
    const setting = { hold, account: this.#account, place, stances };
    const { quiet, turn } = await plan(setting, messages, this.#services.turnLimit);
    if (quiet.length > 0) await this.#keepQuiet(place, quiet);
    if (!turn) return;
    const stored = { id: newId(), agentId: turn.agent.responder.agentId, claim: turn.claim, crashes: 0 };
    // A model call, a tool call and a send each begin with a write that takes the claim to the disk with it.
    await hold.commit((tx) => tx.turns.begin(hold.room.id, stored, clock.now()), { isProvisional: true });
    await this.#run(this.#sceneOf(stored, false));
  }

  async #keepQuiet(place: Place, quiet: Plan['quiet']): Promise<void> {
    const { room, context } = this.#hold;
    const scene = { hold: this.#hold, account: this.#account, place };
    const notices = quiet.flatMap(({ message, because, agent }) => {
      const { details, nativeId } = message;
      if (because !== OVER_TURN_LIMIT || !agent || !details.cue || place.kind === 'public') return [];
      return slowDownNotice(scene, agent, message, pointerTo(scene, nativeId, details.replyHandle));
    });
    await this.#hold.commit(async (tx) => {
      for (const reason of new Set(quiet.map(({ because }) => because))) {
        const seqs = quiet.filter(({ because }) => because === reason).map(({ message }) => message.seq);
        await tx.inbox.settle(seqs, reason);
        // A clock that is wrong silences the bot this way, so it shows at the usual level.
        context.logger[reason === TOO_OLD ? 'info' : 'debug'](
          { source: room.source, roomId: room.id, count: seqs.length },
          `Kept quiet: ${reason}`,
        );
      }
      for (const notice of notices) await enqueue(tx, notice, context.clock.now());
    });
    for (const { because } of quiet)
      context.observers.decided(room.source, { state: 'done', outcome: because });
    if (notices.length > 0) this.#deliver();
  }

  async #resume(open: OpenTurn<Claim>, waiting: readonly PendingEvent<Work>[]): Promise<void> {
    const scene = this.#sceneOf(open, true);
    const newest = waiting.findLast(({ seq }) => open.claim.seqs.includes(seq));
    const isStale = newest !== undefined && isTooOld(this.#hold, scene.agent, newest);
    // Once a tool has run, people are owed the result however late it is.
    if (isStale && (await this.#hold.context.store.turns.readJournal(open.id)).length === 0)
      return endTurn(scene, 'stopped', 'too old');
    if (open.crashes >= MAX_CRASHES) {
      return failTurn(scene, `The process died ${open.crashes} times during this turn, so it was set aside.`);
    }
    return this.#services.quarantine.run(this.#hold, open, () => this.#run(scene));
  }

  async #run(scene: TurnScene): Promise<void> {
    const interrupt = new AbortController();
    this.#running = { scene, interrupt, lastStopSeen: 0 };
    try {
      await runTurn(scene, interrupt);
    } finally {
      this.#running = undefined;
      this.#mayHaveOpenTurn = interrupt.signal.reason instanceof StopRequest;
    }
  }

  /** A turn whose character has since been removed goes to the account's first. */
  #sceneOf(stored: OpenTurn<Claim>, isRerun: boolean): TurnScene {
    const { agents } = this.#account;
    const agent = agents.find(({ responder }) => responder.agentId === stored.agentId) ?? agents[0];
    return { hold: this.#hold, account: this.#account, agent, stored, isRerun, deliver: this.#deliver };
  }

  #stops(): Promise<PendingEvent<CommandWork>[]> {
    return this.#hold.context.store.inbox.pending(this.#hold.room.id, WINDOW, 'urgent');
  }

  async #interruptIfStopped(): Promise<void> {
    const running = this.#running;
    if (!running) return;
    try {
      for (const stop of await this.#stops()) {
        if (stop.seq <= running.lastStopSeen) continue;
        if (await mayStop(running.scene, stop)) return running.interrupt.abort(new StopRequest());
        running.lastStopSeen = stop.seq;
      }
    } catch (error) {
      this.#hold.context.logger.warn({ err: error }, 'Could not look for a /stop; the next sweep will');
    }
  }
}

function leadingMessages(waiting: readonly PendingEvent<Work>[]): PendingEvent<MessageWork>[] {
  // One that was put back may have a turn of its own to go on with.
  const end = waiting.findIndex(
    (event, index) => !isWork(event, 'message') || (index > 0 && event.isRetried),
  );
  return waiting.slice(0, end < 0 ? undefined : end).filter((event) => isWork(event, 'message'));
}
