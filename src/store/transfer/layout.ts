import { bundledMigrations, type Migration } from '../database/migrations.js';
import { rowsOf, type SqliteFile, tableNames, withSqlite } from '../database/sqlite-file.js';
import type { Dialect } from '../database/types.js';
import { KIND_OF_TYPE, type Kind, type Value } from './values.js';

export interface Column {
  name: string;
  kind: Kind;
}

export interface Table {
  name: string;
  columns: Column[];
  key: string[];
  /** The column that the database numbers by itself. */
  counter?: string;
}

/** A database, held still at one moment. */
export interface Source {
  /** The last that was applied to it. */
  migration: string;
  tables: Table[];
  /** Tables that no migration made, such as a plugin's. */
  strangers: string[];
  /** The last number that the table gave out. Rooms remember such numbers after their rows are gone. */
  counted(table: Table): Promise<number>;
  rows(table: Table): AsyncIterable<Value[]>;
}

export const HISTORY = '_prisma_migrations';

/** Made again from the carried tables, of use only to a running process, or a short-lived key to the bot. */
const REMADE =
  /^(leases|connection_reports|sign_ins|operator_codes|search_entries|search_terms(_\w+)?|vector_(arrays|sketches))$/;

/** pg-boss's. A job says only that a room has work, which every sweep finds out anew. */
const JOB_QUEUE =
  /^(bam|instance|job(_common|_dependency)?|j[\da-f]{56}|queue(_stats(_\d+)?)?|schedule|subscription|version|warning)$/;

export function isRemade(table: string): boolean {
  return REMADE.test(table);
}

/** Those that are neither carried nor left out on purpose. */
export function strangersAmong(
  names: readonly string[],
  carried: readonly Table[],
  dialect: Dialect,
): string[] {
  return names
    .filter((name) => !carried.some((table) => table.name === name))
    .filter(
      (name) => name !== HISTORY && !isRemade(name) && !(dialect === 'postgresql' && JOB_QUEUE.test(name)),
    );
}

/** SQLite's migrations as far as `last`, which may be one that only PostgreSQL has. */
export function migrationsUpTo(last: string): Migration[] {
  return bundledMigrations('sqlite').filter(({ name }) => name <= last);
}

/** The carried tables as they were after a migration, each after those that it refers to. */
export function tablesAt(migration: string): Promise<Table[]> {
  return withSqlite(':memory:', (db) => {
    for (const { sql } of migrationsUpTo(migration)) db.exec(sql);
    return parentsFirst(db, tableNames(db))
      .filter((name) => !isRemade(name))
      .map((name) => describeTable(db, name));
  });
}

function parentsFirst(db: SqliteFile, names: readonly string[]): string[] {
  const seen = new Set<string>();
  const withParents = (name: string): string[] => {
    if (seen.has(name)) return [];
    seen.add(name);
    const parents = rowsOf<[string]>(db, 'SELECT "table" FROM pragma_foreign_key_list(?)', name).flat();
    return [...parents.flatMap(withParents), name];
  };
  return names.flatMap(withParents);
}

function describeTable(db: SqliteFile, table: string): Table {
  const found = rowsOf<[string, string]>(db, 'SELECT name, type FROM pragma_table_info(?)', table);
  const columns = found.map(([name, type]) => {
    const kind = KIND_OF_TYPE[type];
    if (!kind) throw new Error(`${table}.${name} is of the type ${type}, which an export cannot hold yet.`);
    return { name, kind };
  });
  const key = rowsOf<[string]>(
    db,
    'SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk',
    table,
  ).flat();
  const counts = rowsOf(
    db,
    `SELECT 1 FROM sqlite_master WHERE name = ? AND sql LIKE '%AUTOINCREMENT%'`,
    table,
  );
  return { name: table, columns, key, counter: counts.length > 0 ? key[0] : undefined };
}
