import { existsSync } from 'node:fs';
import { describeError, TroupeError } from '../../core/errors.js';
import { silentLogger } from '../../core/logger.js';
import { isStoreOutage } from '../database/errors.js';
import { bundledMigrations, type Migration } from '../database/migrations.js';
import { migrateSqlite } from '../database/sqlite.js';
import { SqliteConnection } from '../database/sqlite-connection.js';
import { checkIntegrity, quoted, type SqliteFile, withSqlite } from '../database/sqlite-file.js';
import { copyInto } from '../database/whole-file.js';
import { type Reader, readExport, type TableLine } from './format.js';
import { migrationsUpTo, type Table, tablesAt } from './layout.js';
import { migrationOf } from './sqlite-source.js';
import { decodeRow } from './values.js';

// Whatever comes in is first made into a SQLite file as of the release that wrote it, and checked. The later
// migrations then bring it forward, as they would that release's database. Only then is the real one touched.

async function migrateTo(draft: string, migrations: Migration[]): Promise<void> {
  const connection = new SqliteConnection(draft);
  try {
    // A draft is flushed once, when it is put in place.
    await connection.script('PRAGMA synchronous = OFF');
    await migrateSqlite(connection, migrations, silentLogger());
  } finally {
    connection.close();
  }
}

export async function stageExport(input: AsyncIterable<Buffer>, draft: string): Promise<number> {
  const rows = await withSqlite(draft, (db) => readExport(input, new Loader(db, draft)));
  await migrateTo(draft, bundledMigrations('sqlite'));
  return rows;
}

export async function stageDatabase(file: string, draft: string): Promise<void> {
  await copyInto(draft, file);
  if (existsSync(`${file}-wal`)) await copyInto(`${draft}-wal`, `${file}-wal`);
  try {
    await withSqlite(draft, (db) => {
      if (!migrationOf(db)) throw new Error("it is not Troupe's database");
      checkIntegrity(db);
      db.exec('PRAGMA journal_mode = DELETE');
    });
  } catch (cause) {
    if (cause instanceof TroupeError || isStoreOutage(cause)) throw cause;
    const message = `${file} cannot be restored: ${describeError(cause)}. Nothing was changed. Try another backup.`;
    throw new TroupeError('BACKUP_DAMAGED', message, { cause });
  }
  await migrateTo(draft, bundledMigrations('sqlite'));
}

class Loader implements Reader {
  readonly #db: SqliteFile;
  readonly #draft: string;
  #awaited = new Map<string, Table>();
  #insert: ((values: unknown[]) => void) | undefined;

  constructor(db: SqliteFile, draft: string) {
    this.#db = db;
    this.#draft = draft;
  }

  async begin(migration: string): Promise<void> {
    await migrateTo(this.#draft, migrationsUpTo(migration));
    this.#awaited = new Map((await tablesAt(migration)).map((table) => [table.name, table]));
    this.#db.exec('PRAGMA synchronous = OFF; PRAGMA foreign_keys = ON; BEGIN');
    // A migration may have put in rows of its own, which the export has too.
    for (const name of this.#awaited.keys()) this.#db.exec(`DELETE FROM ${quoted(name)}`);
  }

  table({ table: name, columns, counted }: TableLine): void {
    const table = this.#awaited.get(name);
    if (!table) throw new Error(`the table ${JSON.stringify(name)} is unknown, or comes twice`);
    this.#awaited.delete(name);
    const expected = table.columns.map((column) => column.name);
    if (String(columns) !== String(expected)) throw new Error(`the columns of ${name} should be ${expected}`);
    if (counted) {
      this.#db.prepare('DELETE FROM sqlite_sequence WHERE name = ?').run([name]);
      this.#db.prepare('INSERT INTO sqlite_sequence VALUES (?, ?)').run([name, BigInt(counted)]);
    }
    const places = expected.map(() => '?');
    const insert = this.#db.prepare(
      `INSERT INTO ${quoted(name)} (${expected.map(quoted)}) VALUES (${places})`,
    );
    this.#insert = (values) => insert.run(decodeRow(table, values));
  }

  row(values: unknown[]): void {
    if (!this.#insert) throw new Error('a row comes before any table');
    this.#insert(values);
  }

  end(): void {
    if (this.#awaited.size > 0)
      throw new Error(`it lacks the tables ${[...this.#awaited.keys()].join(', ')}`);
    this.#db.exec('COMMIT');
  }
}
