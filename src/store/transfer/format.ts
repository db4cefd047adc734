import { createHash, type Hash } from 'node:crypto';
import { describeError, TroupeError } from '../../core/errors.js';
import { version as release } from '../../core/package.js';
import { isStoreOutage } from '../database/errors.js';
import { bundledMigrations } from '../database/migrations.js';
import type { Source } from './layout.js';
import { damagedAt, numberedLines } from './lines.js';

const FORMAT = 'troupe-export';
/** Of the lines' layout. What the tables look like is told by the migration. */
const VERSION = 1;
/** How closely a changed character can be placed. */
const ROWS_PER_CHECK = 1000;
const CHUNK_CHARS = 65_536;

export interface TableLine {
  table: string;
  columns: string[];
  counted?: number;
}

/** Is given an export's contents in order. What it throws is reported with the line's number. */
export interface Reader {
  begin(migration: string): Promise<void>;
  table(line: TableLine): void;
  row(values: unknown[]): void;
  end(): void;
}

type Fields = Record<string, unknown>;

const soFar = (hash: Hash): string => hash.copy().digest('hex');

/** The text of an export. `count.rows` rises as it goes. */
export async function* writeExport(source: Source, count: { rows: number }): AsyncGenerator<string> {
  const hash = createHash('sha256');
  const line = (value: object): string => {
    const text = `${JSON.stringify(value)}\n`;
    hash.update(text);
    return text;
  };
  const { migration } = source;
  let chunk = line({ format: FORMAT, version: VERSION, release, migration, writtenAt: new Date() });
  for (const table of source.tables) {
    const counted = table.counter ? await source.counted(table) : undefined;
    chunk += line({ table: table.name, columns: table.columns.map(({ name }) => name), counted });
    for await (const row of source.rows(table)) {
      chunk += line(row);
      if (++count.rows % ROWS_PER_CHECK === 0) chunk += line({ sha256: soFar(hash) });
      if (chunk.length < CHUNK_CHARS) continue;
      yield chunk;
      chunk = '';
    }
  }
  yield chunk + line({ end: true, rows: count.rows, sha256: soFar(hash) });
}

/** Resolves to the number of rows. Nothing that `reader` was given can be trusted until then. */
export async function readExport(input: AsyncIterable<Buffer>, reader?: Reader): Promise<number> {
  const body = new Body(reader);
  let last = 0;
  for await (const [number, text] of numberedLines(input)) {
    if (last === 0) {
      const migration = migrationIn(text);
      await reader?.begin(migration);
    } else body.take(number, text);
    body.hash.update(`${text}\n`);
    last = number;
  }
  if (last === 0) throw notAnExport('it is empty');
  if (!body.hasEnded) throw damagedAt(last, 'it stops there, without its closing line');
  return body.rows;
}

class Body {
  readonly hash = createHash('sha256');
  rows = 0;
  hasEnded = false;
  readonly #reader: Reader | undefined;
  #checkedTo = 0;

  constructor(reader: Reader | undefined) {
    this.#reader = reader;
  }

  take(number: number, text: string): void {
    try {
      this.#take(number, parse(text));
    } catch (error) {
      // A full disk is no fault of the file's.
      throw isStoreOutage(error) ? error : damagedAt(number, describeError(error));
    }
  }

  #take(number: number, line: Fields | undefined): void {
    if (this.hasEnded) throw new Error('there is more after the closing line');
    if (!line) throw new Error('it is cut short, or is not JSON');
    if (Array.isArray(line)) {
      this.rows++;
      this.#reader?.row(line);
    } else if (isTableLine(line)) this.#reader?.table(line);
    else if ('sha256' in line) this.#check(number, line);
    else throw new Error('it is neither a row, a table nor a checksum');
  }

  #check(number: number, { end, rows, sha256 }: Fields): void {
    if (end && rows !== this.rows)
      throw new Error(`it counts ${Number(rows)} rows, but ${this.rows} came before it`);
    if (sha256 !== soFar(this.hash))
      throw new Error(`the checksum shows a change in lines ${this.#checkedTo + 1} to ${number}`);
    this.#checkedTo = number;
    this.hasEnded = end === true;
    if (this.hasEnded) this.#reader?.end();
  }
}

/** The parser's own error would quote the line, which holds what people wrote. */
function parse(text: string): Fields | undefined {
  try {
    const value = JSON.parse(text);
    return typeof value === 'object' && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

function isTableLine(line: Fields): line is Fields & TableLine {
  return (
    typeof line.table === 'string' && Array.isArray(line.columns) && Number.isSafeInteger(line.counted ?? 0)
  );
}

function notAnExport(why: string): TroupeError {
  return new TroupeError(
    'NOT_AN_EXPORT',
    `This is not an export: ${why}. Nothing was changed. Give a file from "troupe export", as it was written: ` +
      'UTF-8, plain or gzipped. A backup of SQLite is for "troupe restore".',
  );
}

function migrationIn(headerLine: string): string {
  const { format, version, migration } = parse(headerLine) ?? {};
  if (format !== FORMAT || typeof version !== 'number' || typeof migration !== 'string')
    throw notAnExport('line 1 is not its header');
  const known = [...bundledMigrations('sqlite'), ...bundledMigrations('postgresql')];
  if (version <= VERSION && known.some(({ name }) => name === migration)) return migration;
  const novelty = version > VERSION ? `format ${version}` : `migration ${JSON.stringify(migration)}`;
  throw new TroupeError(
    'EXPORT_TOO_NEW',
    `The export was written by a newer release of Troupe than ${release}: it has ${novelty}. ` +
      'Nothing was changed. Upgrade Troupe.',
  );
}
