import type pg from 'pg';
import { systemClock } from '../../core/clock.js';
import { describeError, TroupeError } from '../../core/errors.js';
import { MEGABYTE } from '../../core/file-size.js';
import { silentLogger } from '../../core/logger.js';
import { migratePostgres } from '../database/postgres.js';
import { presenceKey } from '../database/postgres-client.js';
import { quoted } from '../database/sqlite-file.js';
import { exportToFile } from './export-file.js';
import { isRemade, type Source, type Table } from './layout.js';
import { select, sequenceOf, tableNames, withPostgresSource } from './postgres-source.js';
import { withSqliteSource } from './sqlite-source.js';
import type { Target } from './target.js';
import { decodeRow, type Stored } from './values.js';

const ROWS_PER_INSERT = 500;
const BYTES_PER_INSERT = 4 * MEGABYTE;
/** The server takes a moment to notice that a process has gone. */
const LOCK_ATTEMPTS = 30;
const LOCK_PAUSE_MS = 100;

/** It is held until the client hangs up. */
export async function postgresTarget(client: pg.Client, schema: string): Promise<Target> {
  await shutOthersOut(client, schema);
  return {
    hasData: () => withPostgresSource(client, (source) => hasRows(client, source)),
    keep: (stem) =>
      withPostgresSource(client, async (source) => {
        if (!source) return undefined;
        await exportToFile(source, `${stem}.jsonl.gz`);
        return `${stem}.jsonl.gz`;
      }),
    async replaceWith(staged) {
      await migratePostgres(client, schema, silentLogger());
      await withSqliteSource(staged, (source) => load(client, source as Source));
    },
  };
}

/** It asks again and again, because waiting in line would hold up a running node's new connections. */
async function shutOthersOut(client: pg.Client, schema: string): Promise<void> {
  for (let attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
    const [row] = await select<[boolean]>(client, `SELECT pg_try_advisory_lock(${presenceKey(schema)})`);
    if (row?.[0]) return;
    await systemClock.sleep(LOCK_PAUSE_MS);
  }
  throw new TroupeError(
    'DATABASE_IN_USE',
    'Another Troupe is already running on this database. Nothing was changed. Stop every node first.',
  );
}

async function hasRows(client: pg.Client, source: Source | undefined): Promise<boolean> {
  for (const { name } of source?.tables ?? [])
    if ((await select(client, `SELECT 1 FROM ${quoted(name)} LIMIT 1`)).length > 0) return true;
  return false;
}

/** A failure needs no ROLLBACK: the caller hangs up. */
async function load(client: pg.Client, source: Source): Promise<void> {
  const names = [...source.tables.map(({ name }) => name), ...(await tableNames(client)).filter(isRemade)];
  // Without CASCADE, which would empty a plugin's table that refers to one of ours.
  await client.query(`BEGIN; TRUNCATE ${names.map(quoted)}`);
  for (const table of source.tables) {
    for await (const rows of batchesOf(source, table)) await insert(client, table, rows);
    if (!table.counter) continue;
    const next = (await source.counted(table)) + 1;
    // Unlike setval, this is undone with the transaction.
    await client.query(`ALTER SEQUENCE ${await sequenceOf(client, table)} RESTART WITH ${next}`);
  }
  await client.query(`ANALYZE ${names.map(quoted)}`);
  await client.query('COMMIT');
}

async function* batchesOf(source: Source, table: Table): AsyncGenerator<Stored[][]> {
  let batch: Stored[][] = [];
  let bytes = 0;
  for await (const row of source.rows(table)) {
    batch.push(decodeRow(table, row).map((value, index) => forPostgres(table, index, value)));
    for (const value of row) bytes += typeof value === 'string' ? value.length : 0;
    if (batch.length < ROWS_PER_INSERT && bytes < BYTES_PER_INSERT) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

function forPostgres({ name: table, columns }: Table, index: number, value: Stored): Stored {
  if (typeof value !== 'string') return value;
  // A year of over four digits takes no sign.
  if (columns[index]?.kind === 'time') return value.replace(/^\+0*/, '');
  if (value.includes('\0')) throw refused(table, `a value of its column ${columns[index]?.name} has a NUL`);
  return value;
}

async function insert(client: pg.Client, table: Table, rows: Stored[][]): Promise<void> {
  let count = 0;
  const places = rows.map((row) => `(${row.map(() => `$${++count}`)})`);
  const columns = table.columns.map(({ name }) => quoted(name));
  try {
    await client.query(`INSERT INTO ${quoted(table.name)} (${columns}) VALUES ${places}`, rows.flat());
  } catch (error) {
    throw refused(table.name, describeError(error));
  }
}

function refused(table: string, why: string): TroupeError {
  return new TroupeError(
    'IMPORT_REFUSED',
    `PostgreSQL cannot take the table ${table}: ${why}. Nothing was changed. Put that right, and try again.`,
  );
}
