import { AsyncResource } from 'node:async_hooks';
import { describeError } from '../../core/errors.js';
import { isSqliteBusy, TransactionLost } from './errors.js';
import type { Result, SqliteConnection, SqliteTransaction, Statement } from './sqlite-connection.js';
import type { TransactionOptions } from './types.js';
import { withinLimit } from './waits.js';

/** A commit takes in no more writes after this long, so that timers and sockets get their turn. */
const GROUP_MS = 10;

/** Runs a statement in the caller's transaction, and refuses once that has ended. */
export type Run = (statement: Statement) => Result;

interface Write {
  /** A lone statement is undone by SQLite itself if it fails. */
  kind: 'statement' | 'shared' | 'provisional' | 'alone';
  work(run: Run): unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/**
 * Hands out turns on SQLite's one connection. The writes that are waiting share a commit, and so an fsync.
 * Each has a savepoint, so it fails by itself, and none is seen or told of success before the commit.
 */
export class SqliteQueue {
  readonly #connection: SqliteConnection;
  readonly #waiting: Write[] = [];
  #lastTurn: Promise<unknown> = Promise.resolve();
  #isCommitDue = false;

  constructor(connection: SqliteConnection) {
    this.#connection = connection;
  }

  get hasWrites(): boolean {
    return this.#isCommitDue;
  }

  /** For work that needs no transaction, while none is open. */
  exclusively<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#lastTurn.then(work);
    // The caller gets the failure through `result`.
    this.#lastTurn = result.catch(() => {});
    return result;
  }

  read(statement: Statement): Result | Promise<Result> {
    try {
      if (!this.#connection.isInTransaction) return this.#connection.run(statement);
    } catch (error) {
      if (!isSqliteBusy(error)) throw error;
    }
    return this.exclusively(() => this.#connection.execute(statement));
  }

  write(statement: Statement): Promise<Result> {
    return this.#enqueue('statement', (run) => run(statement));
  }

  transaction<T>(work: (run: Run) => Promise<T>, options: TransactionOptions = {}): Promise<T> {
    // It runs in its caller's async context, which says whose turn it is and so what may be seen.
    const caller = new AsyncResource('SqliteTransaction');
    const kind = options.isAlone ? 'alone' : options.isProvisional ? 'provisional' : 'shared';
    return this.#enqueue(kind, (run) => withinLimit(caller.runInAsyncScope(work, undefined, run)));
  }

  #enqueue<T>(kind: Write['kind'], work: (run: Run) => T | Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ kind, work, resolve, reject });
      this.#commitSoon();
    });
  }

  #commitSoon(): void {
    if (this.#isCommitDue || this.#waiting.length === 0) return;
    this.#isCommitDue = true;
    void this.exclusively(async () => {
      await this.#commitGroup();
      this.#isCommitDue = false;
      this.#commitSoon();
    });
  }

  /** Never rejects. */
  async #commitGroup(): Promise<void> {
    const done = new Map<Write, unknown>();
    let transaction: SqliteTransaction | undefined;
    try {
      const isProvisional = this.#waiting.every(({ kind }) => kind === 'provisional');
      transaction = await this.#connection.transaction(isProvisional);
      for (const write of this.#group(isProvisional)) {
        try {
          done.set(write, await perform(transaction, write, done.size > 0));
        } catch (error) {
          write.reject(error);
          if (done.size === 0) return;
          // A full disk makes SQLite roll back everything.
          if (!this.#connection.isInTransaction) throw lostWith(error);
        }
      }
      await transaction.commit();
      for (const [write, result] of done) write.resolve(result);
    } catch (error) {
      for (const write of transaction ? done.keys() : this.#waiting.splice(0)) write.reject(error);
    } finally {
      // If even this fails, the next BEGIN reports it.
      await transaction?.rollback().catch(() => {});
    }
  }

  *#group(isProvisional: boolean): Generator<Write> {
    const fullAt = performance.now() + GROUP_MS;
    const mayShare = (write: Write | undefined): boolean =>
      isProvisional ? write?.kind === 'provisional' : write !== undefined && write.kind !== 'alone';
    let write: Write;
    do {
      write = this.#waiting.shift() as Write;
      yield write;
    } while (mayShare(write) && mayShare(this.#waiting[0]) && performance.now() < fullAt);
  }
}

/** The first of a group needs no savepoint, because the whole transaction can be rolled back. */
async function perform(
  transaction: SqliteTransaction,
  write: Write,
  followsOthers: boolean,
): Promise<unknown> {
  let hasEnded = false;
  const run: Run = (statement) => {
    if (hasEnded) throw new Error('The transaction has ended.');
    return transaction.run(statement);
  };
  const work = async (): Promise<unknown> => {
    try {
      return await write.work(run);
    } finally {
      hasEnded = true;
    }
  };
  return followsOthers && write.kind !== 'statement' ? transaction.savepoint(work) : work();
}

function lostWith(cause: unknown): TransactionLost {
  return new TransactionLost(`SQLite undid the transaction: ${describeError(cause)}`);
}
