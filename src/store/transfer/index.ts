import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Writable } from 'node:stream';
import { TroupeError } from '../../core/errors.js';
import { REDACTED, type Secrets } from '../../core/secrets.js';
import { dataFile } from '../database/data-folder.js';
import { DATABASE_FILE } from '../database/sqlite.js';
import { checkIntegrity, copyDatabase, withSqlite } from '../database/sqlite-file.js';
import type { DatabaseLocation } from '../database/types.js';
import { createWhole, removeDrafts, withDraft } from '../database/whole-file.js';
import { nothingStored } from '../inspect.js';
import { exportToFile, exportToStream, isGzipName } from './export-file.js';
import type { Source } from './layout.js';
import { existingDatabase, withSource, withTarget } from './location.js';
import { migrationOf, withSqliteSource } from './sqlite-source.js';
import { stageDatabase, stageExport } from './staging.js';
import { type SetAside, setAsideUnfinished } from './unfinished.js';

const SQLITE_MAGIC = 'SQLite format 3\0';
/** A slash command that has yet to be answered keeps the token that its answer is sent by. */
const HANDLES_CREDENTIAL = /("replyHandle":"[^" \\]*) [^"\\]+"/g;

export interface Installation {
  location: DatabaseLocation;
  /** Holds backups and drafts, whichever the database. */
  dataDir: string;
}

export interface Copied {
  /** Plugins' tables, which could not be carried. */
  leftOut: string[];
}

/** Works while the gateway runs. `struck` counts the values that held one of the secrets. */
export function exportData(
  { location }: Installation,
  to: string | Writable,
  secrets: Secrets,
): Promise<Copied & { rows: number; struck: number }> {
  return withSource(location, async (source) => {
    let struck = 0;
    const strike = (text: string): string => {
      const clean = secrets.redactUnmistakable(text).replace(HANDLES_CREDENTIAL, `$1 ${REDACTED}"`);
      if (clean !== text) struck++;
      return clean;
    };
    const clean = mapText(source, strike);
    const rows = await (typeof to === 'string' ? exportToFile(clean, to) : exportToStream(clean, to));
    return { rows, struck, leftOut: source.strangers };
  });
}

/** Keys are left, since other rows refer to them. */
function mapText(source: Source, change: (text: string) => string): Source {
  return {
    ...source,
    async *rows(table) {
      const isText = table.columns.map(({ name, kind }) => kind === 'text' && !table.key.includes(name));
      for await (const row of source.rows(table))
        yield row.map((value, index) => (isText[index] && typeof value === 'string' ? change(value) : value));
    },
  };
}

/** Into an empty database. Whatever was unfinished is taken up by the next gateway. Resolves to the rows read. */
export function importData(installation: Installation, input: () => AsyncIterable<Buffer>): Promise<number> {
  return withTarget(installation.location, async (target) => {
    if (await target.hasData()) {
      throw new TroupeError(
        'DATABASE_NOT_EMPTY',
        'The database has data in it already. Nothing was changed. Import into an empty TROUPE_DATA_DIR or ' +
          'DATABASE_URL, or use "troupe restore" to replace what is there.',
      );
    }
    return withStage(installation, async (draft) => {
      const rows = await stageExport(input(), draft);
      await target.replaceWith(draft);
      return rows;
    });
  });
}

/** Works while the gateway runs. A SQLite file from SQLite, and an export with nothing struck from PostgreSQL. */
export async function backUp(installation: Installation, given?: string): Promise<Copied & { file: string }> {
  const { location } = installation;
  if ('url' in location) {
    return withSource(location, async (source) => {
      const file = given ?? `${backupStem(installation, 'troupe')}.jsonl.gz`;
      await exportToFile(source, file);
      return { file, leftOut: source.strangers };
    });
  }
  const database = existingDatabase(location.dataDir);
  const file = given ?? `${backupStem(installation, 'troupe')}.db`;
  if (isGzipName(file)) {
    const cure = 'Give a name that ends in .db, or use "troupe export" for a gzipped file.';
    throw new TroupeError('BACKUP_NOT_GZIPPED', `A backup of SQLite is a database file. ${cure}`);
  }
  await createWhole(file, async (draft) => {
    if (!(await withSqlite(database, migrationOf))) throw nothingStored(database);
    await copyDatabase(database, draft);
    await withSqlite(draft, checkIntegrity);
  });
  return { file, leftOut: [] };
}

/** Takes a backup, a snapshot or an export, from either database. `kept` holds what was replaced. */
export function restoreData(
  installation: Installation,
  file: string,
): Promise<Copied & SetAside & { kept?: string }> {
  const { location } = installation;
  return withTarget(location, (target) =>
    withStage(installation, async (draft) => {
      if (await isSqliteFile(file)) await stageDatabase(file, draft);
      else await stageExport(createReadStream(file), draft);
      const setAside = await setAsideUnfinished(draft, Date.now());
      const leftOut = 'url' in location ? await withSqliteSource(draft, async (each) => each?.strangers) : [];
      const kept = await target.keep(backupStem(installation, 'replaced'));
      await target.replaceWith(draft);
      return { ...setAside, kept, leftOut: leftOut ?? [] };
    }),
  );
}

function withStage<Result>(
  { dataDir }: Installation,
  work: (draft: string) => Promise<Result>,
): Promise<Result> {
  const folder = dirname(dataFile(dataDir, DATABASE_FILE));
  removeDrafts(folder);
  return withDraft(folder, work);
}

function backupStem({ dataDir }: Installation, name: string): string {
  return dataFile(join(dataDir, 'backups'), `${name}-${new Date().toISOString().replace(/[-:.]/g, '')}`);
}

async function isSqliteFile(file: string): Promise<boolean> {
  const handle = await open(file);
  try {
    const { buffer } = await handle.read(Buffer.alloc(SQLITE_MAGIC.length), 0, SQLITE_MAGIC.length, 0);
    return buffer.toString() === SQLITE_MAGIC;
  } finally {
    await handle.close();
  }
}
