import { chmodSync, existsSync } from 'node:fs';
import { TroupeError } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import { dataFile, unusableDataFolder } from './data-folder.js';
import {
  bundledMigrations,
  type Migration,
  type MigrationPlan,
  type MigrationTarget,
  migrate,
} from './migrations.js';
import { SqliteConnection } from './sqlite-connection.js';
import { sqliteDatabase } from './sqlite-database.js';
import type { Database } from './types.js';

export const DATABASE_FILE = 'troupe.db';
const OWNER_ONLY = 0o600;
/** SQLite's own 2 MB is less than the inner pages of a large store's indexes. */
const CACHE_KB = 16_000;

/** A table that is rebuilt counts on from its last row, and would give out again the numbers of deleted ones. */
async function keepingCounters(connection: SqliteConnection, work: () => Promise<void>): Promise<void> {
  const run = (sql: string, ...args: unknown[]): unknown[][] => connection.run({ sql, args }).rows;
  const isCounting = run(`SELECT 1 FROM sqlite_master WHERE name = 'sqlite_sequence'`).length > 0;
  const counters = isCounting ? run('SELECT seq, name FROM sqlite_sequence') : [];
  await work();
  for (const counter of counters)
    run('UPDATE sqlite_sequence SET seq = MAX(seq, ?) WHERE name = ?', ...counter);
}

function migrationTarget(connection: SqliteConnection): MigrationTarget {
  return {
    async exclusively(work) {
      const transaction = await connection.transaction();
      try {
        const result = await work();
        await transaction.commit();
        return result;
      } finally {
        await transaction.rollback();
      }
    },
    script: (sql) => keepingCounters(connection, () => connection.script(sql)),
    rows: async (sql, args) => connection.run({ sql, args }).rows,
  };
}

export async function migrateSqlite(
  connection: SqliteConnection,
  migrations: Migration[],
  logger: Logger,
  beforeUpgrade?: MigrationPlan['beforeUpgrade'],
): Promise<void> {
  // Prisma alters a table by dropping it for a copy, which must not cascade. The migration's own PRAGMA to
  // that end is ignored inside a transaction.
  await connection.script('PRAGMA foreign_keys = OFF');
  await migrate(migrationTarget(connection), { dialect: 'sqlite', migrations, logger, beforeUpgrade });
  await connection.script('PRAGMA foreign_keys = ON');
}

export async function openSqlite(dataDir: string, logger: Logger): Promise<Database> {
  const migrations = bundledMigrations('sqlite');
  let connection: SqliteConnection | undefined;
  try {
    const file = dataFile(dataDir, DATABASE_FILE);
    const isNew = !existsSync(file);
    connection = new SqliteConnection(file);
    // The folder may be an existing one that others can read. The log's files take this mode too.
    if (isNew) chmodSync(file, OWNER_ONLY);
    await connection.script('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL');
    // Otherwise erased words stay in the file until their space is used again.
    await connection.script('PRAGMA secure_delete = ON');
    await connection.script(`PRAGMA cache_size = -${CACHE_KB}`);
    await migrateSqlite(connection, migrations, logger, async (migration) => {
      const { takeSnapshot } = await import('./sqlite-file.js');
      logger.info(`Upgrading the database. It is kept as it was in ${await takeSnapshot(file, migration)}`);
    });
  } catch (error) {
    connection?.close();
    throw error instanceof TroupeError ? error : unusableDataFolder(dataDir, error);
  }
  return sqliteDatabase(connection);
}
