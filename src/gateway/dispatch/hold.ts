import { type Backoff, backoffMs } from '../../core/backoff.js';
import type { Place } from '../../core/chat.js';
import { systemClock } from '../../core/clock.js';
import type { UUID } from '../../core/ids.js';
import type { TransactionOptions } from '../../store/database/index.js';
import { isStoreOutage, type Repositories } from '../../store/index.js';
import type { StoredRoom } from '../../store/rooms.js';
import type { Account, GatewayContext } from '../context.js';
import { Grip } from './grip.js';
import { ROOM_TIMING } from './timing.js';

const STORE_BACKOFF: Backoff = { firstMs: 250, maxMs: 5000 };

/** A held room that is a chat on a platform. */
export interface RoomScene {
  hold: RoomHold;
  account: Account;
  place: Place;
}

/** The right to work on one room, and the only way to write to it during a visit. */
export class RoomHold {
  readonly context: GatewayContext;
  readonly room: StoredRoom;
  readonly account: Account | undefined;
  readonly #halted: AbortSignal;
  readonly #ended = new AbortController();
  /** Only where other processes work on the same rooms. */
  readonly #grip: Grip | undefined;

  private constructor(context: GatewayContext, room: StoredRoom, halted: AbortSignal, grip?: Grip) {
    this.context = context;
    this.room = room;
    this.account = context.accounts().find((account) => account.id === room.accountId);
    this.#halted = halted;
    this.#grip = grip;
    for (const signal of grip ? [halted, grip.lost] : [halted]) {
      if (signal.aborted) this.#ended.abort(signal.reason);
      else signal.addEventListener('abort', () => this.#ended.abort(signal.reason));
    }
  }

  /** Shuts out whoever worked on the room before. `halted` aborts when the process may wait no longer. */
  static async take(
    context: GatewayContext,
    roomId: UUID,
    halted: AbortSignal,
  ): Promise<RoomHold | undefined> {
    const { store, isShared, logger } = context;
    if (!isShared) {
      const room = await store.rooms.get(roomId);
      return room && new RoomHold(context, room, halted);
    }
    const since = systemClock.now();
    const taken = await store.rooms.take(roomId);
    if (!taken) return undefined;
    const isStillHeld = ({ rooms }: Repositories): Promise<boolean> => rooms.isStillHeld(roomId, taken.epoch);
    const renew = (): Promise<boolean> => store.renewals.room({ id: roomId, epoch: taken.epoch });
    const grip = new Grip({ what: 'this room', since, timing: ROOM_TIMING, logger, renew, isStillHeld });
    return new RoomHold(context, taken.room, halted, grip);
  }

  /**
   * Aborts when the room may be another's, or the process may wait no longer. Read it afresh before each
   * call to a platform: that is what stops a process which has been frozen since its last commit.
   */
  get signal(): AbortSignal {
    return this.#grip?.lost.aborted ? this.#grip.lost : this.#ended.signal;
  }

  release(): void {
    this.#grip?.close();
  }

  /**
   * One transaction, tried until the database is back, so that neither a paid answer nor the news of a
   * delivery is thrown away. `work` must be safe to repeat: a commit's own answer can be lost.
   */
  commit<Result>(work: (tx: Repositories) => Promise<Result>, options?: TransactionOptions): Promise<Result> {
    return this.#untilStored(() =>
      this.context.store.transaction(async (tx) => {
        await this.#grip?.confirm(tx);
        return work(tx);
      }, options),
    );
  }

  /** As `commit`, for a single statement, which needs a transaction only to be fenced. */
  write<Result>(statement: (tx: Repositories) => Promise<Result>): Promise<Result> {
    if (this.#grip) return this.commit(statement);
    return this.#untilStored(() => statement(this.context.store));
  }

  /** Whether this error means that the visit cannot go on, and not that the work in hand is at fault. */
  isInterruption(error: unknown): boolean {
    return this.signal.aborted || isStoreOutage(error);
  }

  async #untilStored<Result>(attempt: () => Promise<Result>): Promise<Result> {
    for (let failures = 1; ; failures++) {
      try {
        return await attempt();
      } catch (error) {
        if (!isStoreOutage(error) || this.#halted.aborted) throw error;
        if (failures === 1)
          this.context.logger.error({ err: error }, 'Cannot write to the database; waiting for it');
        await this.context.clock.sleep(backoffMs(failures, STORE_BACKOFF), this.#halted);
      }
    }
  }
}
