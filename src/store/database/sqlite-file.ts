import { readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'libsql';
import { SECOND_MS } from '../../core/clock.js';
import { describeError, TroupeError } from '../../core/errors.js';
import { dataFile } from './data-folder.js';
import { removeDrafts, replaceWith, withDraft } from './whole-file.js';

const BUSY_TIMEOUT_MS = 10 * SECOND_MS;
const SNAPSHOTS_KEPT = 3;
const SNAPSHOT_NAME = /^before-.+\.db$/;

export type SqliteFile = Sqlite.Database;

/** A plain connection, which blocks the process while it waits, so it is not for a running gateway. */
export async function withSqlite<Result>(
  file: string,
  work: (db: SqliteFile) => Result | Promise<Result>,
): Promise<Result> {
  const db = new Sqlite(file);
  try {
    db.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
    return await work(db);
  } finally {
    // libsql keeps the file open, locks and all, until the last statement has been collected.
    if (db.inTransaction) db.exec('ROLLBACK');
    db.close();
  }
}

export function rowsOf<Row extends unknown[]>(db: SqliteFile, sql: string, ...params: unknown[]): Row[] {
  return db.prepare(sql).raw(true).all(params) as Row[];
}

export function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** Less virtual tables, which keep their rows in real ones. */
export function tableNames(db: SqliteFile): string[] {
  const sql = `SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0 AND name NOT GLOB 'sqlite_*'`;
  return rowsOf<[string]>(db, `${sql} ORDER BY name`).flat();
}

/** Throws if a page, an index or a row is out of order. */
export function checkIntegrity(db: SqliteFile): void {
  // Table by table, because this SQLite's check of FTS5 cries wolf after a secure delete.
  for (const table of tableNames(db)) {
    const [verdict] = rowsOf<[string]>(db, `PRAGMA integrity_check(${quoted(table)})`).flat();
    if (verdict !== 'ok')
      throw new Error(`the table ${table} is damaged (${verdict?.replaceAll('\n', ' ')})`);
  }
}

/** The database as it stood at one moment, into an empty file. Writers carry on meanwhile. */
export function copyDatabase(file: string, empty: string): Promise<void> {
  return withSqlite(file, (db) => void db.prepare('VACUUM INTO ?').run([empty]));
}

/** Named after the migration alone, so that one which fails at every start pushes out no older snapshot. */
export async function takeSnapshot(file: string, migration: string): Promise<string> {
  const folder = join(dirname(file), 'snapshots');
  try {
    const snapshot = dataFile(folder, `before-${migration}.db`);
    removeDrafts(folder);
    await withDraft(folder, async (draft) => {
      await copyDatabase(file, draft);
      replaceWith(draft, snapshot);
    });
    const others = readdirSync(folder).filter((name) => SNAPSHOT_NAME.test(name) && !snapshot.endsWith(name));
    for (const name of others.sort().slice(0, 1 - SNAPSHOTS_KEPT)) rmSync(join(folder, name));
    return snapshot;
  } catch (cause) {
    throw new TroupeError(
      'SNAPSHOT_FAILED',
      `Cannot copy the database into ${folder} before migration ${migration}: ${describeError(cause)}. ` +
        'Nothing was changed. Make room for a copy there, and start again.',
      { cause },
    );
  }
}
