import type pg from 'pg';
import { clientThrough } from './lazy-client.js';
import type { PostgresPrisma, Run } from './postgres-prisma.js';
import type { Client } from './types.js';
import { withinLimit } from './waits.js';

/** One transaction on a connection from the pool. Prisma hears of it only if `client` is called. */
export class PostgresTransaction {
  readonly client = clientThrough((call) => this.#callPrisma(call));
  readonly #connection: pg.PoolClient;
  readonly #prisma: PostgresPrisma;
  readonly #calls: Promise<unknown>[] = [];
  #joining: Promise<Client> | undefined;
  #dismissPrisma: (() => void) | undefined;
  #lastStatement: Promise<unknown> = Promise.resolve();
  #hasEnded = false;

  constructor(connection: pg.PoolClient, prisma: PostgresPrisma) {
    this.#connection = connection;
    this.#prisma = prisma;
  }

  /** Refuses once the transaction has ended, when the connection may be another's. */
  readonly run: Run = (statement) => (this.#hasEnded ? refuse() : this.#inTurn(statement));

  /** Commits if `work` resolves in time, and gives the connection back either way. */
  async perform<T>(work: (tx: Client) => Promise<T>, limitMs: number): Promise<T> {
    let isBroken = false;
    try {
      await this.#inTurn({ text: 'BEGIN' });
      const result = await withinLimit(this.#withItsCalls(work), limitMs);
      await this.#end('COMMIT');
      return result;
    } catch (error) {
      // Hanging up undoes it too.
      await this.#end('ROLLBACK').catch(() => {
        isBroken = true;
      });
      throw error;
    } finally {
      this.#connection.release(isBroken);
    }
  }

  async #withItsCalls<T>(work: (tx: Client) => Promise<T>): Promise<T> {
    const result = await work(this.client);
    // A call that nobody waited for may be several statements, and half of it must not be committed.
    while (this.#calls.length > 0) await Promise.allSettled(this.#calls.splice(0));
    return result;
  }

  #callPrisma(call: (prisma: Client) => PromiseLike<unknown>): Promise<unknown> {
    if (this.#hasEnded) return refuse();
    this.#joining ??= this.#prisma.join(
      this.run,
      new Promise((dismiss) => {
        this.#dismissPrisma = dismiss;
      }),
    );
    const result = this.#joining.then(call);
    this.#calls.push(result);
    return result;
  }

  #end(text: 'COMMIT' | 'ROLLBACK'): Promise<unknown> {
    this.#hasEnded = true;
    this.#dismissPrisma?.();
    return this.#inTurn({ text });
  }

  /** pg is giving up its own queue, and a statement's time limit should not count the wait. */
  #inTurn(statement: pg.QueryConfig): Promise<pg.QueryResult> {
    const result = this.#lastStatement.then(() => this.#connection.query(statement));
    // The caller gets the failure through `result`.
    this.#lastStatement = result.catch(() => {});
    return result;
  }
}

function refuse(): Promise<never> {
  return Promise.reject(new Error('The transaction has ended.'));
}
