import { accessSync, constants, existsSync, statfsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { TroupeError } from '../core/errors.js';
import { version } from '../core/package.js';
import { unusableDataFolder } from './database/data-folder.js';
import { bundledMigrations, lastApplied, READ_HISTORY } from './database/migrations.js';
import type { DatabaseLocation } from './database/types.js';

export interface Inspection {
  /** A file or a server, without credentials. */
  where: string;
  /** `new` has no tables yet, and `older` lacks a migration. Starting mends both. */
  state: 'new' | 'older' | 'current';
  /** Those whom a code appointed. */
  operators: string[];
  hasOperatorCode: boolean;
}

interface Reader {
  where: string;
  tables: unknown[];
  rows(sql: string): Promise<unknown[][]>;
  /** Throws unless a gateway could write there. */
  checkRights?(): Promise<void>;
}

const START_ONCE = 'Restart the gateway with this release first, which upgrades it.';

/** Finds what would stop the database from opening, and throws that. It creates, migrates and writes nothing. */
export async function inspectDatabase(location: DatabaseLocation): Promise<Inspection> {
  if ('dataDir' in location) checkDataFolder(location.dataDir);
  return withReader(location, async (reader) => {
    const { where, rows } = reader;
    await reader.checkRights?.();
    const state = await stateOf(location, reader);
    if (state === 'new') return { where, state, operators: [], hasOperatorCode: false };
    return {
      ...{ where, state },
      operators: (await rows('SELECT "person" FROM operators')).flat().map(String),
      hasOperatorCode: (await rows('SELECT 1 FROM operator_codes')).length > 0,
    };
  });
}

/** Throws if opening the database would migrate one that is in use. */
export function refuseOlder(location: DatabaseLocation): Promise<{ where: string; isNew: boolean }> {
  return withReader(location, async (reader) => {
    const state = await stateOf(location, reader);
    if (state !== 'older') return { where: reader.where, isNew: state === 'new' };
    const problem = `The database at ${reader.where} is from an older release of Troupe than ${version}.`;
    throw new TroupeError('DATABASE_OLDER', `${problem} Nothing was changed. ${START_ONCE}`);
  });
}

/** Throws if opening the database would make or migrate it. */
export async function requireCurrent(location: DatabaseLocation): Promise<void> {
  const { where, isNew } = await refuseOlder(location);
  if (isNew) throw nothingStored(where);
}

export function nothingStored(where: string): TroupeError {
  return new TroupeError(
    'NOTHING_STORED',
    `Troupe has stored nothing in ${where}. Run this in the bot's folder, or with its TROUPE_DATA_DIR or ` +
      'DATABASE_URL. A new bot needs "troupe start" first.',
  );
}

/** Throws unless this user could write in the folder, or make it. */
export function checkDataFolder(dataDir: string): void {
  let folder = resolve(dataDir);
  while (!existsSync(folder)) folder = dirname(folder);
  try {
    if (!statSync(folder).isDirectory()) throw new Error(`${folder} is a file`);
    accessSync(folder, constants.W_OK | constants.X_OK);
    const { blocks, bavail } = statfsSync(folder);
    if (blocks > 0 && bavail === 0) throw new Error('its disk is full');
  } catch (error) {
    throw unusableDataFolder(dataDir, error);
  }
}

type Reading<Result> = (reader: Reader) => Promise<Result>;

function withReader<Result>(location: DatabaseLocation, work: Reading<Result>): Promise<Result> {
  return 'url' in location ? readPostgres(location, work) : readSqlite(location.dataDir, work);
}

async function readSqlite<Result>(dataDir: string, work: Reading<Result>): Promise<Result> {
  const { DATABASE_FILE } = await import('./database/sqlite.js');
  const { SqliteConnection } = await import('./database/sqlite-connection.js');
  const file = resolve(dataDir, DATABASE_FILE);
  if (!existsSync(file)) return work({ where: file, tables: [], rows: async () => [] });
  let connection: InstanceType<typeof SqliteConnection> | undefined;
  try {
    for (const each of [file, `${file}-wal`, `${file}-shm`].filter(existsSync))
      accessSync(each, constants.R_OK | constants.W_OK);
    // A writer would fold a log that it finds into the file, and a reader would leave a new log behind.
    const opened = new SqliteConnection(existsSync(`${file}-wal`) ? `${pathToFileURL(file)}?mode=ro` : file);
    connection = opened;
    const rows: Reader['rows'] = async (sql) => (await opened.execute({ sql, args: [] })).rows;
    const tables = (await rows("SELECT name FROM sqlite_master WHERE type = 'table'")).flat();
    return await work({ where: file, tables, rows });
  } catch (error) {
    throw error instanceof TroupeError ? error : unusableDataFolder(dataDir, error);
  } finally {
    connection?.close();
  }
}

async function readPostgres<Result>(
  location: { url: string; schema?: string },
  work: Reading<Result>,
): Promise<Result> {
  const { describeServer, unavailable, withLoneClient } = await import('./database/postgres.js');
  const where = describeServer(location.url);
  return withLoneClient(location, async (client, schema) => {
    const rows = async (text: string, values: string[] = []): Promise<unknown[][]> =>
      (await client.query({ text, values, rowMode: 'array' })).rows;
    try {
      const tables = await rows(POSTGRES_TABLES, [schema]);
      const checkRights = async (): Promise<void> => {
        const [[isReadOnly, mayCreate] = []] = await rows(POSTGRES_RIGHTS, [schema]);
        if (isReadOnly) throw new Error('it is read-only');
        if (!mayCreate) throw new Error('the user may not create tables');
        const [closed] = tables.find(([, mayWrite]) => !mayWrite) ?? [];
        if (closed) throw new Error(`the user may not write to the table ${closed}`);
      };
      return await work({ where, tables: tables.map(([name]) => name), rows, checkRights });
    } catch (error) {
      throw unavailable(where, schema, error);
    }
  });
}

const POSTGRES_RIGHTS = `SELECT current_setting('transaction_read_only') = 'on', COALESCE(
  (SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace WHERE nspname = $1),
  has_database_privilege(current_database(), 'CREATE'))`;
const POSTGRES_TABLES = `SELECT c.relname, has_table_privilege(c.oid, 'INSERT') FROM pg_class c
  JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = $1 AND c.relkind = 'r' ORDER BY 1`;

async function stateOf(location: DatabaseLocation, { tables, rows }: Reader): Promise<Inspection['state']> {
  const history = tables.includes('_prisma_migrations') ? await rows(READ_HISTORY) : [];
  if (history.length === 0) return 'new';
  const migrations = bundledMigrations('url' in location ? 'postgresql' : 'sqlite');
  return lastApplied(history, migrations) === migrations.at(-1)?.name ? 'current' : 'older';
}
