import pg from 'pg';
import type { Logger } from '../../core/logger.js';
import { clientThrough } from './lazy-client.js';
import { connectPrisma, LendingPool, type Run } from './postgres-prisma.js';
import { PostgresTransaction } from './postgres-transaction.js';
import type { Client, Database, SqlValue } from './types.js';
import { untilIdle } from './waits.js';

const POOL = { max: 10 };
/** One for leases and one for rooms. They stay open, since a busy server may have none to give when asked. */
const RENEWAL_POOL = { max: 2, idleTimeoutMillis: 0 };

/** A question mark, or a stretch of SQL in which one is only text. */
const PLACEHOLDER_OR_TEXT = /'[^']*'|"[^"]*"|--.*|\/\*[\s\S]*?\*\/|\$([a-z_]*)\$[\s\S]*?\$\1\$|\?/gi;

function numberPlaceholders(sql: string): string {
  let count = 0;
  return sql.replace(PLACEHOLDER_OR_TEXT, (match) => (match === '?' ? `$${++count}` : match));
}

const { builtins, getTypeParser } = pg.types;
const parseZonedTime = getTypeParser(builtins.TIMESTAMPTZ);

/** Where pg would give a string, a Buffer or a local time, these give what Prisma and SQLite do. */
const PARSERS = new Map<number, (text: string) => unknown>([
  [builtins.INT8, Number],
  [builtins.NUMERIC, Number],
  [builtins.DATE, (text) => new Date(text)],
  [builtins.TIMESTAMP, (text) => parseZonedTime(`${text}+00`)],
  [builtins.BYTEA, (text) => new Uint8Array(getTypeParser(builtins.BYTEA)(text))],
]);
const TYPES = { getTypeParser: (id: number) => PARSERS.get(id) ?? getTypeParser(id) } as pg.CustomTypesConfig;

/** pg would send a local time. A year of over four digits takes no sign. */
function encode(value: SqlValue): unknown {
  return value instanceof Date ? value.toISOString().replace(/^\+0*/, '') : value;
}

/** Transactions and plain SQL go straight to pg, since Prisma would spend longer on them than the server does. */
export async function postgresDatabase(
  postgres: NonNullable<Database['postgres']>,
  transactionMs: number,
  logger: Logger,
): Promise<Database> {
  const pool = new LendingPool({ ...postgres.pool, ...POOL });
  const renewalPool = new pg.Pool({ ...postgres.pool, ...RENEWAL_POOL });
  const pools = [pool, renewalPool];
  for (const each of pools)
    each.on('error', (err) => logger.debug({ err }, 'An idle database connection was lost'));
  const prisma = await connectPrisma(pool, postgres.schema);

  const forRenewals = clientThrough(() => Promise.reject(new Error('Renewals take plain SQL only.')));
  const runs = new WeakMap<Client, Run>([
    [prisma.client, (statement) => pool.query(statement)],
    [forRenewals, (statement) => renewalPool.query(statement)],
  ]);
  const run = (sql: string, params: readonly SqlValue[], tx = prisma.client): Promise<pg.QueryResult> =>
    (runs.get(tx) as Run)({ text: numberPlaceholders(sql), values: params.map(encode), types: TYPES });

  let closing: Promise<void> | undefined;
  return {
    dialect: 'postgresql',
    client: prisma.client,
    forRenewals,
    postgres,
    async transaction(work) {
      const transaction = new PostgresTransaction(await pool.connect(), prisma);
      runs.set(transaction.client, transaction.run);
      return transaction.perform(work, transactionMs);
    },
    query: async (sql, params, tx) => (await run(sql, params, tx)).rows,
    execute: async (sql, params, tx) => (await run(sql, params, tx)).rowCount ?? 0,
    ping: async () => void (await run('SELECT 1 FROM _prisma_migrations LIMIT 1', [])),
    close: () => (closing ??= closeAll(pools)),
  };
}

/** A pool that is ending never answers those who wait for it, and waits for ever for a stuck transaction. */
async function closeAll(pools: readonly pg.Pool[]): Promise<void> {
  const isIdle = await untilIdle(() =>
    pools.some(({ waitingCount, totalCount, idleCount }) => waitingCount > 0 || idleCount < totalCount),
  );
  const ending = Promise.all(pools.map((pool) => pool.end()));
  if (isIdle) await ending;
}
