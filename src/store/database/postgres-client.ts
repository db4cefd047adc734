import pg from 'pg';
import { SECOND_MS } from '../../core/clock.js';
import { describeError } from '../../core/errors.js';
import { ConnectionLost, OutOfNumbers } from './errors.js';
import { TRANSACTION_LIMIT_MS } from './waits.js';

export interface PostgresLimits {
  connectMs: number;
  /** The server ends a transaction that says nothing for this long, so a frozen process holds no locks. */
  idleInTransactionMs: number;
  /** The server cancels a statement that takes longer. 0 is no limit. */
  statementMs: number;
  /** A connection that owes an answer for this long is taken for dead. 0 is no limit. */
  silenceMs: number;
  /** A transaction is undone this long after it began. */
  transactionMs: number;
}

export const POSTGRES_LIMITS: PostgresLimits = {
  connectMs: 10 * SECOND_MS,
  idleInTransactionMs: 5 * SECOND_MS,
  statementMs: 15 * SECOND_MS,
  silenceMs: 20 * SECOND_MS,
  transactionMs: TRANSACTION_LIMIT_MS,
};

const KEEP_ALIVE_MS = 10 * SECOND_MS;

const SEQUENCE_EXHAUSTED = '2200H';
const SEQ_COUNTER = /(\w+)_seq_seq\b/;

type Callback = (error: unknown, result?: unknown) => void;

/** pg's pool passes callbacks, and everyone else takes promises. */
function settle(result: Promise<unknown>, callback: Callback | undefined): unknown {
  if (!callback) return result;
  result.then((value) => callback(undefined, value), callback);
  return undefined;
}

/** The advisory lock that every connection shares, and that a restore takes for itself. */
export function presenceKey(schema: string): string {
  return `hashtext('troupe'), hashtext(${pg.escapeLiteral(schema)})`;
}

/** A pg client that works in `schema` alone, and whose every loss of the server is a `ConnectionLost`. */
export function postgresClientClass(schema: string, limits: PostgresLimits): typeof pg.Client {
  // With no other schema on the path, an unqualified name can never mean someone else's table.
  const session = `SET search_path = ${pg.escapeIdentifier(schema)}; SET timezone = 'UTC';
    SET statement_timeout = ${limits.statementMs};
    SET idle_in_transaction_session_timeout = ${limits.idleInTransactionMs};
    SELECT pg_advisory_lock_shared(${presenceKey(schema)})`;

  return class extends pg.Client {
    #lost: ConnectionLost | undefined;

    constructor(config?: string | pg.ClientConfig) {
      super({
        ...(config as pg.ClientConfig),
        // Set here because on the pool it would also limit the wait for a free connection.
        connectionTimeoutMillis: limits.connectMs,
        keepAlive: true,
        keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
      });
    }

    override emit(event: string | symbol, ...args: unknown[]): boolean {
      if (event !== 'error') return super.emit(event, ...args);
      this.#lost ??= connectionLost(args[0]);
      // Unheard, this event would end the process. The next query reports it instead.
      return this.listenerCount(event) > 0 && super.emit(event, this.#lost);
    }

    override connect(callback?: unknown): never {
      return settle(this.#connect(), callback as Callback | undefined) as never;
    }

    override query(...args: unknown[]): never {
      const callback = typeof args.at(-1) === 'function' ? (args.pop() as Callback) : undefined;
      return settle(this.#query(args[0] as string | pg.QueryConfig, args[1] as unknown[]), callback) as never;
    }

    async #connect(): Promise<this> {
      try {
        await super.connect();
        await this.#query(session);
        return this;
      } catch (error) {
        this.connection.stream.destroy();
        // A server that turns connections away is as good as gone, whatever its reason.
        throw error instanceof pg.DatabaseError
          ? connectionLost(error)
          : (this.#lost ?? connectionLost(error));
      }
    }

    async #query(query: string | pg.QueryConfig, values?: unknown[]): Promise<pg.QueryResult> {
      // pg's own query_timeout would put the dead connection back in the pool after a transaction.
      const hangUp = (): void => void this.connection.stream.destroy(new Error('it stopped answering'));
      const watchdog = limits.silenceMs > 0 ? setTimeout(hangUp, limits.silenceMs) : undefined;
      try {
        const result = await super.query(query, values);
        if (result.command === 'ROLLBACK' && (typeof query === 'string' ? query : query.text) === 'COMMIT') {
          // PostgreSQL calls this a success.
          throw new Error('Nothing was committed, because a statement in the transaction had failed.');
        }
        return result;
      } catch (error) {
        throw this.#lost ?? outOfNumbers(error) ?? error;
      } finally {
        clearTimeout(watchdog);
      }
    }
  };
}

function outOfNumbers(error: unknown): OutOfNumbers | undefined {
  if (!(error instanceof pg.DatabaseError) || error.code !== SEQUENCE_EXHAUSTED) return undefined;
  const table = SEQ_COUNTER.exec(error.message)?.[1];
  if (!table) return undefined;
  return new OutOfNumbers(
    `The table ${table} has used up its row numbers, and takes no new row. What is stored is kept. ` +
      'Set DATABASE_URL to an empty database to go on.',
  );
}

function connectionLost(cause: unknown): ConnectionLost {
  // A name with several addresses fails with one error for each, under an empty message.
  const reason = describeError(cause instanceof AggregateError ? cause.errors[0] : cause);
  return new ConnectionLost(`No connection to PostgreSQL: ${reason}`);
}
