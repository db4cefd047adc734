import type { PrismaClient } from '../generated/sqlite/client.js';
import { clientThrough } from './lazy-client.js';
import type { Result, SqliteConnection } from './sqlite-connection.js';
import type { Execute } from './sqlite-prisma.js';
import { type Run, SqliteQueue } from './sqlite-queue.js';
import type { Client, Database, SqlValue } from './types.js';
import { untilIdle } from './waits.js';

const READS = /^\s*(SELECT|EXPLAIN)\b/i;
/** SQLite refuses or ignores these in a transaction. */
const NEEDS_NO_TRANSACTION = /^\s*(PRAGMA|VACUUM)\b/i;
const READING_METHOD = /^(find|count|aggregate|groupBy)/;

/** As CURRENT_TIMESTAMP writes it. It is UTC, which JavaScript would take for local time. */
const ZONELESS_TIME = /^[\d-]+ [\d:.]+$/;

/** By declared type, the values that SQLite has no type for. */
const DECODERS: Record<string, (value: string | number) => unknown> = {
  BOOLEAN: Boolean,
  DATE: toDate,
  DATETIME: toDate,
  TIMESTAMP: toDate,
  JSONB: (value) => JSON.parse(String(value)),
};

/**
 * Transactions and plain SQL go straight to the connection, since Prisma costs ten times what SQLite does.
 * Prisma is loaded at its first call, and knows of no transactions: it is called only in its caller's turn.
 */
export function sqliteDatabase(connection: SqliteConnection): Database {
  const queue = new SqliteQueue(connection);
  const runs = new WeakMap<Client, Run>();
  let executeForPrisma: Execute;
  let loading: Promise<PrismaClient> | undefined;
  const loadPrisma = (): Promise<PrismaClient> => {
    loading ??= import('./sqlite-prisma.js').then(({ connectPrisma }) =>
      connectPrisma((statement) => executeForPrisma(statement)),
    );
    return loading;
  };

  const transaction: Database['transaction'] = (work, options) =>
    queue.transaction(async (run) => {
      const calls: Promise<unknown>[] = [];
      let hasEnded = false;
      const tx = clientThrough((call) => {
        const isLate = hasEnded;
        const result = loadPrisma().then((prisma) => {
          // One that ran out of time is still at work when the next has begun.
          if (isLate || executeForPrisma !== run) throw new Error('The transaction has ended.');
          return call(prisma);
        });
        calls.push(result);
        return result;
      });
      runs.set(tx, run);
      executeForPrisma = run;
      try {
        return await work(tx);
      } finally {
        hasEnded = true;
        // A call that nobody waited for must not stray into the next transaction.
        if (calls.length > 0) await Promise.allSettled(calls);
      }
    }, options);

  const client = clientThrough(async (call, method) => {
    const prisma = await loadPrisma();
    if (!READING_METHOD.test(method)) return transaction(async () => call(prisma));
    return queue.exclusively(async () => {
      executeForPrisma = (statement) => connection.execute(statement);
      return call(prisma);
    });
  });

  const execute = (sql: string, params: readonly SqlValue[], tx?: Client): Result | Promise<Result> => {
    const statement = { sql, args: params.map(encode) };
    const run = tx && runs.get(tx);
    if (run) return run(statement);
    if (READS.test(sql)) return queue.read(statement);
    if (NEEDS_NO_TRANSACTION.test(sql)) return queue.exclusively(() => connection.execute(statement));
    return queue.write(statement);
  };

  return {
    dialect: 'sqlite',
    client,
    transaction,
    query: async <Row>(sql: string, params: readonly SqlValue[], tx?: Client) =>
      decode(await execute(sql, params, tx)) as Row[],
    execute: async (sql, params, tx) => (await execute(sql, params, tx)).rowsAffected,
    ping: async () => void (await execute('SELECT 1 FROM _prisma_migrations LIMIT 1', [])),
    async close() {
      // A write may be waiting for Prisma, and hears for itself if that fails.
      await Promise.allSettled([loading]);
      await untilIdle(() => queue.hasWrites);
      connection.close();
    },
  };
}

/** A time is stored as Prisma stores it. */
function encode(value: SqlValue): unknown {
  return value instanceof Date ? value.toISOString().replace('Z', '+00:00') : (value ?? null);
}

function toDate(value: string | number): Date {
  return new Date(typeof value === 'string' && ZONELESS_TIME.test(value) ? `${value}Z` : value);
}

function decode({ columns, columnTypes, rows }: Result): Record<string, unknown>[] {
  if (rows.length === 0) return [];
  const decoders = columnTypes.map((type) => DECODERS[type.toUpperCase()]);
  return rows.map((values) => {
    const row: Record<string, unknown> = {};
    columns.forEach((column, index) => {
      const value = values[index];
      const decoder = decoders[index];
      if (value instanceof ArrayBuffer) row[column] = new Uint8Array(value);
      else row[column] = decoder && value !== null ? decoder(value as string | number) : value;
    });
    return row;
  });
}
