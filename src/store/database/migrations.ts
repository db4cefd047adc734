import { createHash, randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeError, TroupeError } from '../../core/errors.js';
import type { Logger } from '../../core/logger.js';
import { packageRoot, version } from '../../core/package.js';
import type { Dialect } from './types.js';

export interface Migration {
  name: string;
  sql: string;
  checksum: string;
}

/** A connection with nothing else to do. */
export interface MigrationTarget {
  /** Runs `work` in a transaction that no other migrating process can enter. */
  exclusively<T>(work: () => Promise<T>): Promise<T>;
  script(sql: string): Promise<void>;
  /** Takes `$1` placeholders. */
  rows(sql: string, params: string[]): Promise<unknown[][]>;
}

/** Prisma's own table, so that its tools accept the history. */
function historyTable(dialect: Dialect): string {
  const time = dialect === 'sqlite' ? 'DATETIME' : 'TIMESTAMPTZ';
  return `CREATE TABLE IF NOT EXISTS _prisma_migrations (
    id VARCHAR(36) PRIMARY KEY NOT NULL,
    checksum VARCHAR(64) NOT NULL,
    finished_at ${time},
    migration_name VARCHAR(255) NOT NULL,
    logs TEXT,
    rolled_back_at ${time},
    started_at ${time} NOT NULL DEFAULT CURRENT_TIMESTAMP,
    applied_steps_count INTEGER NOT NULL DEFAULT 0
  )`;
}

export const READ_HISTORY =
  'SELECT migration_name, checksum FROM _prisma_migrations WHERE rolled_back_at IS NULL';
const RECORD = `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
  VALUES ($1, $2, $3, CURRENT_TIMESTAMP, 1)`;

export function bundledMigrations(dialect: Dialect): Migration[] {
  const folder = join(packageRoot, 'prisma', 'migrations', dialect);
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => entry.name)
    .sort()
    .map((name) => {
      // Git may check the file out with other line ends, which is no edit.
      const sql = readFileSync(join(folder, name, 'migration.sql'), 'utf8').replaceAll('\r\n', '\n');
      return { name, sql, checksum: createHash('sha256').update(sql).digest('hex') };
    });
}

/** Takes the rows of `READ_HISTORY`, and refuses a history that is not this release's. */
export function lastApplied(history: unknown[][], migrations: Migration[]): string | undefined {
  for (const [name, checksum] of history) {
    const known = migrations.find((migration) => migration.name === name);
    if (!known) {
      throw new TroupeError(
        'DATABASE_TOO_NEW',
        `The database was written by a newer release of Troupe than ${version}: it has migration ${name}. ` +
          'Nothing was changed. Upgrade Troupe, or restore a backup made by this release.',
      );
    }
    if (known.checksum !== checksum) {
      throw new TroupeError(
        'MIGRATION_EDITED',
        `Migration ${name} differs from the one that was applied to the database. Nothing was changed. ` +
          'Reinstall Troupe or undo the edit, and put schema changes in a new migration.',
      );
    }
  }
  return migrations.findLast((migration) => history.some(([name]) => name === migration.name))?.name;
}

async function apply(target: MigrationTarget, { name, sql, checksum }: Migration): Promise<void> {
  try {
    await target.script(sql);
  } catch (cause) {
    throw new TroupeError(
      'MIGRATION_FAILED',
      `Migration ${name} failed and was undone: ${describeError(cause)}. Put that right and start again.`,
      { cause },
    );
  }
  await target.rows(RECORD, [randomUUID(), checksum, name]);
}

export interface MigrationPlan {
  dialect: Dialect;
  migrations: Migration[];
  logger: Logger;
  /** Called once before a database that has been in use is changed, while nobody else can migrate it. */
  beforeUpgrade?(first: string): Promise<void>;
}

/** Applies what is missing, each migration with its record in one transaction. */
export async function migrate(target: MigrationTarget, plan: MigrationPlan): Promise<void> {
  let { beforeUpgrade } = plan;
  const applyNext = async (): Promise<Migration | undefined> => {
    await target.script(historyTable(plan.dialect));
    // Read anew each time: another process may have had the lock in between.
    const history = await target.rows(READ_HISTORY, []);
    const isInUse = lastApplied(history, plan.migrations) !== undefined;
    const next = plan.migrations.find((migration) => !history.some(([name]) => name === migration.name));
    if (!next) return undefined;
    if (isInUse) await beforeUpgrade?.(next.name);
    beforeUpgrade = undefined;
    await apply(target, next);
    return next;
  };
  for (;;) {
    const done = await target.exclusively(applyNext);
    if (!done) return;
    plan.logger.debug({ migration: done.name }, 'Applied a database migration');
  }
}
