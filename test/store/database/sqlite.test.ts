import { AsyncLocalStorage } from 'node:async_hooks';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { silentLogger } from '../../../src/core/logger.js';
import { packageRoot } from '../../../src/core/package.js';
import { type Client, isStoreOutage, lockDataFolder } from '../../../src/store/database/index.js';
import { migrateSqlite } from '../../../src/store/database/sqlite.js';
import { SqliteConnection } from '../../../src/store/database/sqlite-connection.js';
import { freshDataDir, openTestDatabase } from '../../support/database.js';

const add = (client: Client, id: string, character = '') =>
  client.agent.create({ data: { id, name: id, character } });

function useFakeTime() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance', 'Date'] });
  onTestFinished(() => void vi.useRealTimers());
}

/** Opens a transaction that stays open until the returned function is called. */
async function holdTransaction(database) {
  let ended: Promise<void>;
  const release = await new Promise<() => void>((opened) => {
    ended = database.transaction(() => new Promise<void>((end) => opened(end)));
  });
  return () => {
    release();
    return ended;
  };
}

describe('SQLite', () => {
  it('keeps its settings and its one connection through transactions', async () => {
    const database = await openTestDatabase();
    await database.execute('CREATE TEMP TABLE of_this_connection (a)', []);
    await database.transaction((tx) => add(tx, 'a'));
    const settings = await database.query(
      'SELECT * FROM pragma_journal_mode, pragma_synchronous, pragma_foreign_keys',
      [],
    );
    expect(settings).toEqual([{ journal_mode: 'wal', synchronous: 2, foreign_keys: 1 }]);
    expect(await database.query('SELECT * FROM of_this_connection', [])).toEqual([]);
  });

  it('makes its folder and files for the owner alone, whatever the path holds', async () => {
    const dataDir = join(freshDataDir(), 'a b?c#d%20', 'données');
    await add((await openTestDatabase({ dataDir })).client, 'a');
    const modeOf = (name: string) => statSync(join(dataDir, name)).mode & 0o777;
    expect(modeOf('.')).toBe(0o700);
    expect(readdirSync(dataDir).map(modeOf)).toEqual([0o600, 0o600, 0o600]);
  });

  it('names a data folder that it cannot use, and leaves it alone', async () => {
    const dataDir = freshDataDir();
    const file = join(dataDir, 'troupe.db');
    writeFileSync(file, 'not a database'.repeat(100));
    const refusal = { code: 'DATA_FOLDER_UNUSABLE', message: expect.stringContaining(dataDir) };
    await expect(openTestDatabase({ dataDir })).rejects.toMatchObject(refusal);
    await expect(openTestDatabase({ dataDir: file })).rejects.toMatchObject(refusal);
    await expect(lockDataFolder(file)).rejects.toMatchObject(refusal);
    expect(readFileSync(file, 'utf8')).toBe('not a database'.repeat(100));
  });

  it('carries bytes and large integers unchanged', async () => {
    const database = await openTestDatabase();
    const row = { bytes: Uint8Array.of(0, 255, 7), big: Number.MAX_SAFE_INTEGER };
    expect(await database.query('SELECT ? AS bytes, ? AS big', [row.bytes, row.big])).toEqual([row]);
  });

  it('runs a statement again after it has failed, and with new values', async () => {
    const database = await openTestDatabase();
    await database.execute('CREATE TABLE notes (a UNIQUE, b)', []);
    for (const ending of ['', 'RETURNING a']) {
      const insert = (...values) => database.query(`INSERT INTO notes VALUES (?, ?) ${ending}`, values);
      await insert('first', 'x');
      await expect(insert('first', 'y')).rejects.toThrow(/unique/i);
      await insert('second', null);
      expect(await database.query('SELECT b FROM notes ORDER BY a', [])).toEqual([{ b: 'x' }, { b: null }]);
      await database.execute('DELETE FROM notes', []);
    }
  });

  it('still commits after it has explained a write', async () => {
    const database = await openTestDatabase();
    expect(await database.query('EXPLAIN QUERY PLAN DELETE FROM agents WHERE id = ?', ['a'])).toHaveLength(1);
    expect(await database.execute('INSERT INTO schedules (id, "dueAt") VALUES (?, 0)', ['a'])).toBe(1);
  });

  it('sees the tables and rows as another opener has left them', async () => {
    const dataDir = freshDataDir();
    const [reader, writer] = [await openTestDatabase({ dataDir }), await openTestDatabase({ dataDir })];
    const read = () => Promise.all(['*', 'a'].map((what) => reader.query(`SELECT ${what} FROM notes`, [])));
    await writer.execute(`CREATE TABLE notes AS SELECT 'old' AS a`, []);
    expect(await read()).toEqual([[{ a: 'old' }], [{ a: 'old' }]]);
    await writer.execute('DROP TABLE notes', []);
    await expect(read()).rejects.toThrow(/notes/);
    await writer.execute(`CREATE TABLE notes AS SELECT 'first' AS b, 'new' AS a`, []);
    expect(await read()).toEqual([[{ b: 'first', a: 'new' }], [{ a: 'new' }]]);
  });

  it('acknowledges nothing on a full disk, and recovers by itself', async () => {
    const dataDir = freshDataDir();
    const database = await openTestDatabase({ dataDir });
    const large = 'x'.repeat(200_000);
    await database.query('PRAGMA max_page_count = 1', []);

    const writes = [
      () => add(database.client, 'plain', large),
      () => database.execute('INSERT INTO schedules (id, "dueAt") VALUES (?, 0)', [large]),
      () => database.transaction((tx) => add(tx, 'first').then(() => add(tx, 'second', large))),
      () =>
        database.transaction(async (tx) => {
          await add(tx, 'before');
          await database
            .execute('INSERT INTO schedules (id, "dueAt") VALUES (?, 0)', [large], tx)
            .catch(() => {});
          await add(tx, 'after');
        }),
    ];
    for (const write of writes) await expect(write()).rejects.toSatisfy(isStoreOutage);

    await database.query('PRAGMA max_page_count = 100000', []);
    await database.transaction((tx) => add(tx, 'later', large));
    const { client } = await openTestDatabase({ dataDir });
    expect(await client.agent.findMany({ select: { id: true } })).toEqual([{ id: 'later' }]);
  });

  it('never times out in its own queue', async () => {
    const database = await openTestDatabase();
    useFakeTime();
    const slow = () => database.transaction(async () => vi.advanceTimersByTime(50_000) && 'done');
    const queue = [slow(), slow(), slow(), slow()];
    // Prisma opens a transaction of its own for a nested write.
    const data = { id: 'r', source: 'test', type: 'DM', participants: { create: { entityId: 'e' } } };
    const nested = database.client.room.create({ data }).then(() => 'done');
    expect(await Promise.all([...queue, nested])).toEqual(Array(5).fill('done'));
  });

  it('commits waiting writes together, tells nobody before that, and lets each fail by itself', async () => {
    const dataDir = freshDataDir();
    const [database, outsider] = [await openTestDatabase({ dataDir }), await openTestDatabase({ dataDir })];
    useFakeTime();
    const idsIn = async (opener) =>
      (await opener.query('SELECT id FROM agents ORDER BY id', [])).map(({ id }) => id);
    const failing = (id: string) => database.transaction((tx) => add(tx, id).then(() => add(tx, id)));
    let seenMeanwhile: Promise<string[]>;
    const writes = [
      failing('undone first'),
      database.transaction((tx) => add(tx, 'a')).then(() => idsIn(outsider)),
      database.transaction(async (tx) => {
        await add(tx, 'undone');
        seenMeanwhile = idsIn(database);
        await Promise.all([Promise.reject(new Error('no')), add(tx, 'not waited for')]);
      }),
      database.execute('INSERT INTO agents (id) VALUES (?)', ['invalid']),
      add(database.client, 'b'),
      failing('undone last'),
    ];
    expect(await Promise.allSettled(writes)).toMatchObject([
      { status: 'rejected' },
      { value: ['a', 'b'] },
      { status: 'rejected' },
      { status: 'rejected' },
      { status: 'fulfilled' },
      { status: 'rejected' },
    ]);
    expect(await seenMeanwhile).toEqual(['a', 'b']);
  });

  it('reports an outage to the writes that a full disk takes down with another', async () => {
    const database = await openTestDatabase();
    useFakeTime();
    await database.query('PRAGMA max_page_count = 1', []);
    const insert = (id: string) =>
      database.execute('INSERT INTO schedules (id, "dueAt") VALUES (?, 0)', [id]);
    const [small, large] = await Promise.allSettled([insert('small'), insert('x'.repeat(200_000))]);
    expect([small, large].map((each) => isStoreOutage(each.reason))).toEqual([true, true]);
    expect(await database.client.schedule.count()).toBe(0);
  });

  it('keeps a transaction that is to be alone from spoiling others, and runs each as its caller', async () => {
    const database = await openTestDatabase();
    const caller = new AsyncLocalStorage<string>();
    const as = (id: string) => caller.run(id, () => database.transaction((tx) => add(tx, caller.getStore())));
    const spoil = (tx: Client) => database.execute('INSERT OR ROLLBACK INTO agents (id) VALUES (1)', [], tx);
    await Promise.allSettled([as('a'), as('b'), database.transaction(spoil, { isAlone: true }), as('c')]);
    expect(await database.query('SELECT id FROM agents ORDER BY id', [])).toEqual([
      { id: 'a' },
      { id: 'b' },
      { id: 'c' },
    ]);
  });

  it('lets the event loop turn between slow writes', async () => {
    const database = await openTestDatabase();
    vi.useFakeTimers({ toFake: ['performance'] });
    onTestFinished(() => void vi.useRealTimers());
    const turned: boolean[] = [];
    await Promise.all(
      [0, 1, 2].map((index) =>
        database.transaction(async () => {
          expect(turned).toHaveLength(index);
          setImmediate(() => turned.push(true));
          vi.advanceTimersByTime(1000);
        }),
      ),
    );
  });

  it("reports another opener's endless lock as an outage, and commits again once it is gone", async () => {
    const dataDir = freshDataDir();
    const [holder, waiter] = [await openTestDatabase({ dataDir }), await openTestDatabase({ dataDir })];
    const release = await holdTransaction(holder);
    vi.useFakeTimers({ toFake: ['performance'] });
    onTestFinished(() => void vi.useRealTimers());
    const hurry = setInterval(() => vi.advanceTimersByTime(5000), 5);
    onTestFinished(() => clearInterval(hurry));

    await expect(add(waiter.client, 'refused')).rejects.toSatisfy(isStoreOutage);
    await expect(waiter.transaction((tx) => add(tx, 'refused'))).rejects.toSatisfy(isStoreOutage);
    await release();
    await add(waiter.client, 'kept');
    expect(await holder.client.agent.findMany({ select: { id: true } })).toEqual([{ id: 'kept' }]);
  });

  it('frees the connection from a transaction that waits on itself', async () => {
    const database = await openTestDatabase();
    useFakeTime();
    const stuck = database.transaction(async (tx) => {
      await add(tx, 'undone');
      await Promise.all([database.ping(), vi.advanceTimersByTimeAsync(61_000)]);
    });
    await expect(stuck).rejects.toSatisfy(isStoreOutage);
    expect(await database.client.agent.count()).toBe(0);
  });
});

describe('migrating SQLite', () => {
  function start() {
    const connection = new SqliteConnection(join(freshDataDir(), 'test.db'));
    onTestFinished(() => connection.close());
    const first = `CREATE TABLE parent (id PRIMARY KEY); CREATE TABLE child (id REFERENCES parent ON DELETE CASCADE);
      INSERT INTO parent VALUES ('a'); INSERT INTO child VALUES ('a')`;
    const migrateTo = (...later: string[]) => {
      const migrations = [first, ...later].map((sql, index) => ({ name: `m${index}`, sql, checksum: sql }));
      return migrateSqlite(connection, migrations, silentLogger());
    };
    return { migrateTo, rows: (sql: string) => connection.run({ sql, args: [] }).rows };
  }

  it('keeps the rows that refer to a table that is rebuilt', async () => {
    const { migrateTo, rows } = start();
    await migrateTo();
    await migrateTo(`PRAGMA foreign_keys=OFF; CREATE TABLE copy (id PRIMARY KEY); INSERT INTO copy SELECT * FROM parent;
      DROP TABLE parent; ALTER TABLE copy RENAME TO parent; PRAGMA foreign_keys=ON`);
    expect(rows('SELECT * FROM child')).toEqual([['a']]);
  });

  it('undoes the whole of a migration that fails', async () => {
    const { migrateTo, rows } = start();
    await expect(migrateTo('DELETE FROM child; DROP TABLE absent')).rejects.toMatchObject({
      code: 'MIGRATION_FAILED',
      message: expect.stringMatching(/m1 .*absent/),
    });
    expect(rows('SELECT * FROM child, (SELECT migration_name FROM _prisma_migrations)')).toEqual([
      ['a', 'm0'],
    ]);
  });
});

describe('the lock on a data folder', () => {
  it('has one holder at a time', async () => {
    const dataDir = freshDataDir();
    const lock = await lockDataFolder(dataDir);
    await expect(lockDataFolder(dataDir)).rejects.toMatchObject({ code: 'DATA_FOLDER_IN_USE' });
    await lock.release();
    await lock.release();
    await (await lockDataFolder(dataDir)).release();
  });

  it('shuts out another gateway but no command, and is free straight after kill -9', async () => {
    const dataDir = freshDataDir();
    const program = `import { createJiti } from 'jiti';
      const { lockDataFolder } = await createJiti(process.cwd() + '/').import('./src/store/database/lock.ts');
      await lockDataFolder(process.argv[1]);
      setInterval(() => { gc(); console.log('holding'); }, 20);`;
    const holder = spawn(process.execPath, ['--expose-gc', '--input-type=module', '-e', program, dataDir], {
      cwd: packageRoot,
      env: {},
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    onTestFinished(() => void holder.kill('SIGKILL'));
    for (let collections = 0; collections < 3; collections++) await once(holder.stdout, 'data');

    await expect(lockDataFolder(dataDir)).rejects.toThrow(`already running on the data folder ${dataDir}`);
    await add((await openTestDatabase({ dataDir })).client, 'a');
    holder.kill('SIGKILL');
    await once(holder, 'exit');
    await (await lockDataFolder(dataDir)).release();
  });
});

it('spares a provisional write the flush only where it shares its commit with no other kind', async () => {
  const database = await openTestDatabase({ dataDir: freshDataDir() });
  const [NORMAL, FULL] = [1, 2];
  const level = (options?) =>
    database.transaction(async (tx) => {
      const [{ synchronous }] = await database.query('SELECT * FROM pragma_synchronous', [], tx);
      return synchronous;
    }, options);
  const provisional = { isProvisional: true };

  expect(await level(provisional)).toBe(NORMAL);
  expect(await level()).toBe(FULL);
  const mixed = await Promise.all([level(provisional), level(), level(provisional), level()]);
  expect([mixed[1], mixed[3]]).toEqual([FULL, FULL]);
  const late = database.transaction(async () => [level()], provisional);
  expect(await (await late)[0]).toBe(FULL);
  await expect(database.transaction(() => Promise.reject(new Error('no')), provisional)).rejects.toThrow(
    'no',
  );
  expect(await level()).toBe(FULL);
});
