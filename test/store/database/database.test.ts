import { expect, it, onTestFinished, vi } from 'vitest';
import { type Client, type Database, isStoreOutage } from '../../../src/store/database/index.js';
import { describeEachDatabase } from '../../support/database.js';

const DUE = new Date('2030-01-02T03:04:05.678Z');
const INSERT = 'INSERT INTO schedules (id, "dueAt") VALUES (?, ?)';

const add = (client: Client, id: string) => client.schedule.create({ data: { id, dueAt: DUE } });
const ids = async ({ client }: Database) =>
  (await client.schedule.findMany({ orderBy: { id: 'asc' } })).map(({ id }) => id);
const failureOf = (work: PromiseLike<unknown>) =>
  work.then(
    () => expect.unreachable(),
    (error) => error,
  );

describeEachDatabase('the database', (open) => {
  it('keeps what was committed across a restart, and nothing that was rolled back', async () => {
    const database = await open();
    await database.transaction((tx) => add(tx, 'kept'));
    const failing = database.transaction(async (tx) => {
      await add(tx, 'undone');
      await database.execute(INSERT, ['undone too', DUE], tx);
      throw new Error('no');
    });
    await expect(failing).rejects.toThrow('no');
    await database.close();

    const reopened = await open();
    await reopened.ping();
    expect(await ids(reopened)).toEqual(['kept']);
  });

  it('runs the same raw SQL, with the same values out', async () => {
    const database = await open();
    expect(await database.execute(INSERT, ["it's ? $1", DUE])).toBe(1);
    await database.client.agent.create({ data: { id: '7', name: 'Ada', character: '{}', createdAt: DUE } });

    expect(await database.client.schedule.findMany({ where: { dueAt: DUE } })).toHaveLength(1);
    expect(
      await database.query(`SELECT id, 'why?' AS "so?" /* ? */ FROM schedules -- it's?\n WHERE "dueAt" = ?`, [
        DUE,
      ]),
    ).toEqual([{ id: "it's ? $1", 'so?': 'why?' }]);
    expect(
      await database.query('SELECT enabled, "createdAt" FROM agents WHERE enabled = ? LIMIT ?', [true, 5]),
    ).toEqual([{ enabled: true, createdAt: DUE }]);
    expect(await database.query('SELECT COUNT(*) AS n, 0.5 + CAST(1 AS REAL) AS x FROM agents', [])).toEqual([
      { n: 1, x: 1.5 },
    ]);
    expect(await database.query('DELETE FROM agents RETURNING name', [])).toEqual([{ name: 'Ada' }]);
    expect(await database.execute('DELETE FROM agents', [])).toBe(0);
  });

  it('reads the same values inside a transaction and outside one, in any time zone', async () => {
    vi.stubEnv('TZ', 'Asia/Kathmandu');
    onTestFinished(() => void vi.unstubAllEnvs());
    const database = await open();
    await database.execute(INSERT, ['a', DUE]);
    const bytes = Uint8Array.of(0, 255);
    const blob = database.dialect === 'sqlite' ? 'BLOB' : 'BYTEA';
    const sql = `SELECT "dueAt", (SELECT AVG(2) FROM schedules) AS mean, (SELECT COUNT(*) FROM schedules) AS n,
      CAST(? AS ${blob}) AS bytes, NULL AS "nothing" FROM schedules WHERE "dueAt" = ?`;
    const expected = [{ dueAt: DUE, mean: 2, n: 1, bytes, nothing: null }];

    expect(await database.query(sql, [bytes, DUE])).toStrictEqual(expected);
    expect(await database.transaction((tx) => database.query(sql, [bytes, DUE], tx))).toStrictEqual(expected);
  });

  it('reads the same values from a write as from a read, and a time without a zone as UTC', async () => {
    vi.stubEnv('TZ', 'Asia/Kathmandu');
    onTestFinished(() => void vi.unstubAllEnvs());
    const database = await open();
    // The form in which CURRENT_TIMESTAMP is stored.
    const insert = `INSERT INTO agents (id, name, "character", "createdAt", "updatedAt")
      VALUES ('a', ?, '', '2030-01-02 03:04:05', CURRENT_TIMESTAMP)`;
    const columns = 'name, enabled, "createdAt"';
    const expected = [{ name: '\uFFFD', enabled: true, createdAt: new Date('2030-01-02T03:04:05Z') }];

    expect(await database.query(`${insert} RETURNING ${columns}`, ['\uD83D'])).toEqual(expected);
    expect(await database.query(`SELECT ${columns} FROM agents`, [])).toEqual(expected);
  });

  it('keeps a time past the year 9999, as from a caller who counts microseconds', async () => {
    const database = await open();
    const dueAt = new Date(DUE.getTime() * 1000);
    await database.execute(INSERT, ['a', dueAt]);
    expect(await database.query('SELECT "dueAt" FROM schedules WHERE "dueAt" = ?', [dueAt])).toEqual([
      { dueAt },
    ]);
  });

  it('finishes the writes that are waiting before it closes, and takes none afterwards', async () => {
    const database = await open();
    const writes = Array.from({ length: 12 }, (_, index) => [
      database.execute(INSERT, [`plain ${index}`, DUE]),
      database.transaction((tx) => add(tx, `in a transaction ${index}`)),
    ]).flat();
    const outcomes = Promise.allSettled(writes);
    await database.close();

    expect(await ids(await open())).toHaveLength(writes.length);
    expect((await outcomes).filter(({ status }) => status === 'rejected')).toEqual([]);
    await failureOf(add(database.client, 'late'));
    await failureOf(database.execute(INSERT, ['late', DUE]));
  });

  it("keeps each of many transactions' Prisma calls with its own plain SQL", async () => {
    const database = await open();
    const attempt = (id: string, isKept: boolean) =>
      database.transaction(async (tx) => {
        await database.execute(INSERT, [id, DUE], tx);
        await tx.schedule.findUniqueOrThrow({ where: { id } });
        // Prisma opens a transaction of its own for a nested write.
        await tx.room.create({
          data: { id, source: 'test', type: 'DM', participants: { create: { entityId: 'e' } } },
        });
        expect(await database.query('SELECT id FROM rooms WHERE id = ?', [id], tx)).toEqual([{ id }]);
        if (!isKept) throw new Error('no');
      });
    const all = [...'abcdefghijklmn'];
    const kept = all.filter((_, index) => index % 2 === 0);
    await Promise.allSettled(all.map((id) => attempt(id, kept.includes(id))));

    expect(await ids(database)).toEqual(kept);
    expect(await database.query('SELECT "roomId" FROM participants ORDER BY 1', [])).toEqual(
      kept.map((roomId) => ({ roomId })),
    );
  });

  it("keeps a plain write out of another caller's transaction", async () => {
    const database = await open();
    let plain: Promise<unknown> | undefined;
    const failing = database.transaction(async (tx) => {
      await add(tx, 'undone');
      plain = Promise.all([add(database.client, 'plain'), database.execute(INSERT, ['raw', DUE])]);
      for (let step = 0; step < 20; step++) await tx.schedule.count();
      throw new Error('no');
    });
    await expect(failing).rejects.toThrow('no');
    await plain;
    expect(await ids(database)).toEqual(['plain', 'raw']);
  });

  it('loses no update when two openers queue many transactions', async () => {
    const [one, two] = await Promise.all([open(), open()]);
    await one.client.lease.create({ data: { name: 'n', holder: 'h', epoch: 0, expiresAt: DUE } });
    const raise = (client: Client) => client.lease.updateMany({ data: { epoch: { increment: 1 } } });
    await Promise.all(
      Array.from({ length: 25 }, () => [
        one.transaction(raise),
        two.transaction(raise),
        raise(two.client),
      ]).flat(),
    );
    expect(await one.client.lease.findFirst()).toMatchObject({ epoch: 75 });
  });

  it('enforces foreign keys and cascades', async () => {
    const { client } = await open();
    const join = () => client.participant.create({ data: { roomId: 'r', entityId: 'e' } });
    await expect(join()).rejects.toMatchObject({ code: 'P2003' });
    await client.room.create({ data: { id: 'r', source: 'test', type: 'DM' } });
    await join();
    await client.room.deleteMany();
    expect(await client.participant.count()).toBe(0);
  });

  it('takes neither a duplicate nor a bug for an outage', async () => {
    const database = await open();
    await add(database.client, 'a');
    const duplicates = [
      await failureOf(add(database.client, 'a')),
      await failureOf(database.execute(INSERT, ['a', DUE])),
      await failureOf(database.transaction((tx) => add(tx, 'a'))),
    ];
    const ended = await database.transaction(async (tx) => tx);
    const bugs = [
      await failureOf(database.query('SELEC 1', [])),
      await failureOf(database.query('SELECT * FROM nowhere', [])),
      await failureOf(database.execute(INSERT, ['b', null])),
      await failureOf(add(ended, 'late')),
      await failureOf(database.execute(INSERT, ['late', DUE], ended)),
      new TypeError('x'),
      Object.assign(new Error("a platform's socket"), { code: 'ECONNRESET' }),
      Object.assign(new Error("a platform's refusal"), { code: 53000 }),
      undefined,
    ];
    expect([...duplicates, ...bugs].filter(isStoreOutage)).toEqual([]);
  });

  it.each([
    ['MIGRATION_EDITED', "UPDATE _prisma_migrations SET checksum = 'other'"],
    [
      'DATABASE_TOO_NEW',
      "INSERT INTO _prisma_migrations (id, checksum, migration_name) VALUES ('x', 'x', '9999_later')",
    ],
  ])('is refused untouched with %s', async (code, change) => {
    const database = await open();
    await add(database.client, 'a');
    await database.execute(change, []);
    const history = () => database.query('SELECT * FROM _prisma_migrations ORDER BY id', []);
    const before = await history();

    await expect(open()).rejects.toMatchObject({
      code,
      message: expect.stringContaining('Nothing was changed'),
    });
    expect(await history()).toEqual(before);
    expect(await ids(database)).toEqual(['a']);
  });
});
