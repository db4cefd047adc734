import { join } from 'node:path';
import Sqlite from 'libsql';
import { silentLogger } from '../../src/core/logger.js';
import { OPENAI_DEFAULTS } from '../../src/models/defaults.js';
import { openStore, type Store } from '../../src/store/index.js';
import { SearchIndex } from '../../src/store/search-index.js';
import { sketchReach } from '../../src/store/vector-sketches.js';
import { range } from '../rig/figures.js';
import { advice, remark } from '../rig/script.js';
import { DIMENSIONS, DISTINCT_VECTORS, vectorOf } from '../rig/vectors.js';

/** After this many, the remarks repeat. */
const DISTINCT_TEXTS = 5005;
const INDEX_BATCHES_PER_COMMIT = 200;
const CACHE_KB = 2 ** 20;
const RANDOM_ID = `lower(${[4, 2, 2, 2, 6].map((bytes) => `hex(randomblob(${bytes}))`).join(" || '-' || ")})`;

export interface Size {
  rooms: number;
  /** Questions and answers, of all rooms together. */
  messages: number;
}

/**
 * Grows a stopped gateway's database to `size`, by copying one real exchange with all of its rows, so that it
 * follows the schema by itself. The rooms take turns. Only those that are there already will talk again, so
 * only they get vectors, as far back as a search compares.
 */
export async function fill(dataDir: string, size: Size): Promise<void> {
  const db = new Sqlite(join(dataDir, 'troupe.db'));
  db.exec(`PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -${CACHE_KB}; BEGIN`);
  addRooms(db, size.rooms);
  addExchanges(db, size);
  addVectors(db, sketchReach(DIMENSIONS));
  db.exec('COMMIT; PRAGMA shrink_memory');
  db.close();
  const store = await openStore({ dataDir }, silentLogger());
  await indexWords(store).finally(() => store.close());
}

const numbersBelow = (count: string): string =>
  `WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < ${count})`;

/** One new row for each of `plan`'s, in its order: the table's first that fits `where`, with `changes`. */
function copy(
  db: Sqlite.Database,
  table: string,
  plan: string,
  changes: Record<string, string>,
  where = 'true',
): void {
  const columns = db
    .prepare(`SELECT name FROM pragma_table_info('${table}') WHERE name <> 'seq'`)
    .pluck()
    .all() as string[];
  db.exec(`CREATE TEMP TABLE original AS SELECT * FROM ${table} WHERE ${where} ORDER BY rowid LIMIT 1;
    INSERT INTO ${table} (${columns.map((name) => `"${name}"`)})
    SELECT ${columns.map((name) => changes[name] ?? `original."${name}"`)} FROM ${plan} AS p CROSS JOIN original;
    DROP TABLE original`);
}

function addRooms(db: Sqlite.Database, rooms: number): void {
  db.exec(`CREATE TEMP TABLE talkers AS SELECT DISTINCT "roomId" AS room, "authorId" AS person FROM inbox;
    CREATE TEMP TABLE others AS ${numbersBelow(String(rooms))}
      SELECT ${RANDOM_ID} AS room, ${RANDOM_ID} AS person, 'old-' || n AS native FROM numbers
      WHERE n >= (SELECT COUNT(*) FROM talkers);
    CREATE TEMP TABLE places (number INTEGER PRIMARY KEY, room, person);
    INSERT INTO places (room, person) SELECT * FROM (SELECT * FROM talkers UNION ALL SELECT room, person FROM others) ORDER BY room`);
  copy(db, 'rooms', 'others', { id: 'p.room', chatId: 'p.native' });
  copy(db, 'entities', 'others', { id: 'p.person', nativeId: 'p.native' }, '"source" IS NOT NULL');
  copy(db, 'participants', 'others', { roomId: 'p.room', entityId: 'p.person' });
}

function addExchanges(db: Sqlite.Database, { rooms, messages }: Size): void {
  db.exec('CREATE TEMP TABLE texts (number INTEGER PRIMARY KEY, remark, advice)');
  const addText = db.prepare('INSERT INTO texts VALUES (?, ?, ?)');
  for (const number of range(0, DISTINCT_TEXTS)) addText.run([number, remark(number), advice(number)]);
  db.exec(`CREATE TEMP TABLE exchanges AS ${numbersBelow(`(${messages} - (SELECT COUNT(*) FROM memories)) / 2`)}
    SELECT room, person, remark, advice, 'old-' || n AS native, ${RANDOM_ID} AS question, ${RANDOM_ID} AS answer, ${RANDOM_ID} AS turn
    FROM numbers CROSS JOIN places ON places.number = n % ${rooms} + 1
      CROSS JOIN texts ON texts.number = (n / ${rooms} + n % ${rooms}) % ${DISTINCT_TEXTS}`);
  const inRoom = { id: RANDOM_ID, roomId: 'p.room', turnId: 'p.turn', nativeId: 'p.native' };
  const either = (ofQuestion: string, ofAnswer: string): string =>
    `IIF(p.isAnswer, ${ofAnswer}, ${ofQuestion})`;
  const both = '(SELECT * FROM exchanges CROSS JOIN (SELECT 0 AS isAnswer UNION ALL SELECT 1))';
  copy(db, 'memories', both, {
    roomId: 'p.room',
    id: either('p.question', 'p.answer'),
    text: either('p.remark', 'p.advice'),
    entityId: either('p.person', '(SELECT "id" FROM agents)'),
    nativeId: either('p.native', 'NULL'),
    inReplyTo: either('NULL', 'p.question'),
    fromAgent: 'p.isAnswer',
  });
  copy(db, 'inbox', 'exchanges', { ...inRoom, memoryId: 'p.question', authorId: 'p.person' });
  copy(db, 'turns', 'exchanges', { ...inRoom, id: 'p.turn' });
  copy(db, 'outbox', 'exchanges', { ...inRoom, memoryId: 'p.answer' });
  copy(db, 'spend', 'exchanges', { ...inRoom, personId: 'p.person' });
}

function addVectors(db: Sqlite.Database, reach: number): void {
  db.exec('CREATE TEMP TABLE directions (number INTEGER PRIMARY KEY, bytes)');
  const add = db.prepare('INSERT INTO directions VALUES (?, ?)');
  for (const number of range(0, DISTINCT_VECTORS)) add.run([number, Buffer.from(vectorOf(number).buffer)]);
  db.exec(`INSERT OR IGNORE INTO vectors ("memorySeq", "model", "dimensions", "values")
    SELECT "seq", '${OPENAI_DEFAULTS.embedding}', ${DIMENSIONS}, bytes FROM (
      SELECT "seq", row_number() OVER (PARTITION BY "roomId" ORDER BY "seq" DESC) AS age FROM memories
      WHERE "roomId" IN (SELECT room FROM talkers) ORDER BY "seq"
    ) CROSS JOIN directions ON number = age % ${DISTINCT_VECTORS} WHERE age <= ${reach}`);
}

/** By the gateway's own code, since only that knows the terms. */
async function indexWords(store: Store): Promise<void> {
  let hasMore = true;
  while (hasMore) {
    await store.transaction(async ({ session }) => {
      const index = new SearchIndex(session);
      for (let batch = 0; hasMore && batch < INDEX_BATCHES_PER_COMMIT; batch++)
        hasMore = await index.catchUp();
    });
  }
}
