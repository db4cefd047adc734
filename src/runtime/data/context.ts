import { AsyncLocalStorage } from 'node:async_hooks';
import type { Clock } from '../../core/clock.js';
import { TroupeError } from '../../core/errors.js';
import type { UUID } from '../../core/ids.js';
import type { Audience } from '../../store/audience.js';
import type { Repositories, Store } from '../../store/index.js';
import { currentTurn } from '../current-turn.js';

export interface DataOptions {
  /** Asked at each call, because a runtime opens its store after it is built. */
  store(): Store;
  agentId: UUID;
  clock: Clock;
  embeddingModelId(): string | undefined;
}

interface OpenTransaction {
  store: Store;
  repositories: Repositories;
  audience: Audience | undefined;
  afterCommit: (() => Promise<unknown>)[];
  /** A timer that was set inside the transaction still carries it afterwards. */
  hasEnded: boolean;
  innerFailure?: { cause: unknown };
}

/** One for all agents, so that two on the same store can be in the same transaction. */
const transactions = new AsyncLocalStorage<OpenTransaction>();

/** The label of vectors that a caller gave while no embedding model was known. */
const UNKNOWN_MODEL = 'unknown';

/** What every slice needs: who asks, in which turn, and in which transaction. */
export class DataContext {
  readonly agentId: UUID;
  readonly clock: Clock;
  readonly #options: DataOptions;

  constructor(options: DataOptions) {
    this.agentId = options.agentId;
    this.clock = options.clock;
    this.#options = options;
  }

  /** The caller's transaction, or else the store. */
  get db(): Repositories {
    return this.#open?.repositories ?? this.#options.store();
  }

  get embeddingModel(): string {
    return this.#options.embeddingModelId() ?? UNKNOWN_MODEL;
  }

  /** Nothing outside a turn. */
  async audience(): Promise<Audience | undefined> {
    return this.#open?.audience ?? currentTurn.getStore()?.audience();
  }

  /** All of `work` or none. Inside another transaction it becomes part of that one. */
  async atomically<Result>(work: () => Promise<Result>): Promise<Result> {
    const outer = this.#open;
    if (!outer) return this.#begin(work);
    try {
      return await work();
    } catch (cause) {
      outer.innerFailure ??= { cause };
      throw cause;
    }
  }

  /** In the caller's transaction, or else in one of its own. */
  alone<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#open ? work() : this.#begin(work);
  }

  get #open(): OpenTransaction | undefined {
    const open = transactions.getStore();
    return open && !open.hasEnded && open.store === this.#options.store() ? open : undefined;
  }

  async #begin<Result>(work: () => Promise<Result>): Promise<Result> {
    const store = this.#options.store();
    // Working out the audience may read the store, which on SQLite would wait for this transaction.
    const audience = await this.audience();
    const afterCommit: OpenTransaction['afterCommit'] = [];
    const result = await store.transaction(
      (repositories) => runIn({ store, repositories, audience, afterCommit, hasEnded: false }, work),
      { isAlone: true },
    );
    for (const step of afterCommit) await step();
    return result;
  }
}

/**
 * For what needs the store's connection itself, or cannot be rolled back. Inside a transaction it is put off,
 * and resolves to nothing.
 */
export function onceCommitted<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
  const open = transactions.getStore();
  if (!open || open.hasEnded) return work();
  open.afterCommit.push(work);
  return Promise.resolve(undefined);
}

/** For a call whose answer cannot be put off, and that would wait for the transaction that waits for it. */
export function refuseInTransaction(what: string): void {
  if (transactions.getStore()?.hasEnded === false)
    throw new TroupeError('IN_TRANSACTION', `${what} cannot be made inside a transaction. Make it before.`);
}

async function runIn<Result>(open: OpenTransaction, work: () => Promise<Result>): Promise<Result> {
  try {
    const result = await transactions.run(open, work);
    if (!open.innerFailure) return result;
    throw new TroupeError(
      'TRANSACTION_FAILED',
      'Nothing was committed, because a part of the transaction failed. Catch that error outside the transaction.',
      open.innerFailure,
    );
  } finally {
    open.hasEnded = true;
  }
}
