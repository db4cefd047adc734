import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { MINUTE_MS, SECOND_MS, systemClock } from '../../src/core/clock.js';
import { ROUTES, type RouteName } from '../../src/server/api/routes.js';
import { SqliteConnection, type Statement } from '../../src/store/database/sqlite-connection.js';
import { ManualClock } from '../../src/testing/manual-clock.js';
import { startTelegramSimulator } from '../../src/testing/telegram/index.js';
import { ADMIN_TOKEN, adminOf, bearer, send } from '../support/api.js';
import { freshStoreEnv } from '../support/database.js';
import { forThisTest, startApp, startEchoModel } from '../support/scene.js';

const OF_THE_TEST = '/* test */';

/** A bot on SQLite whose statements are recorded, with clocks that stand still, so that no sweep adds to them. */
async function startRecording(env = {}) {
  const run = vi.spyOn(SqliteConnection.prototype, 'run');
  const transaction = vi.spyOn(SqliteConnection.prototype, 'transaction');
  onTestFinished(() => void vi.restoreAllMocks());
  const [clock, chores] = [new ManualClock(), new ManualClock()];
  // Indexing and housekeeping go by real time.
  const { sleep } = systemClock;
  vi.spyOn(systemClock, 'sleep').mockImplementation((ms, signal) =>
    ms < SECOND_MS ? sleep(ms, signal) : chores.sleep(ms, signal),
  );
  const [sim, model] = await Promise.all([forThisTest(startTelegramSimulator({ clock })), startEchoModel()]);
  const settings = { ...sim.env, ...model.env, ...(await freshStoreEnv('sqlite')), ...env };
  const { app, store } = await startApp(
    {
      ...settings,
      TROUPE_USER_TURNS_PER_MINUTE: '0',
      TROUPE_SHUTDOWN_SECONDS: '0',
      TROUPE_STREAM_REPLIES: 'true',
    },
    { clock },
  );
  const statements = (): Statement[] =>
    run.mock.calls.map(([statement]) => statement).filter(({ sql }) => !sql.endsWith(OF_THE_TEST));
  const ran = (pattern: RegExp) => statements().filter(({ sql }) => pattern.test(sql));
  const query = (sql: string, args = []) => store.session.query(`${sql} ${OF_THE_TEST}`, args);
  const sent = (count: number) =>
    expect.poll(() => query(`SELECT 1 FROM outbox WHERE "state" = 'sent'`)).toHaveLength(count);
  // The last step of the housekeeping that follows a start.
  await expect.poll(() => ran(/wal_checkpoint/)).not.toEqual([]);
  /** The steps of the recorded statements that take longer as the data grows. */
  const scans = async () => {
    const distinct = new Map(statements().map(({ sql, args }) => [sql, args]));
    const found: string[] = [];
    for (const [sql, args] of distinct) {
      if (!/^(SELECT|INSERT|UPDATE|DELETE)/.test(sql)) continue;
      const plan = (await query(`EXPLAIN QUERY PLAN ${sql}`, args)).map(({ detail }) => detail);
      found.push(...plan.filter((step) => growsWithData(step, plan)).map((step) => `${step} in ${sql}`));
    }
    return found;
  };
  return { sim, model, app, clock, chores, run, transaction, statements, ran, query, sent, scans };
}

const WRITE = /^(INSERT|UPDATE|DELETE)(?: INTO| FROM)? (\w+)/;
const writesIn = (statements: Statement[]) =>
  statements.flatMap(({ sql }) => WRITE.exec(sql)?.slice(1).join(' ') ?? []);

/** These hold a few rows, or rows that soon expire. `p` and `l` are a direct chat's people and their links. */
const SMALL = /^(sqlite_\w+|_prisma_migrations|agents|accounts|erasures|link_\w+|operators|reminders|p|l)$/;
/** A key that alone leads through all that a room, a person or an account has ever had. */
const WIDE_KEY = /\((room|person|author|entity|account|payer|agent|world)Id=\?\)|\(kind=\?\)|AUTOMATIC/;

function growsWithData(step: string, plan: string[]): boolean {
  const [, verb, table] = /^(SCAN|SEARCH) (\S+)/.exec(step) ?? [];
  const isSubquery = plan.includes(`CO-ROUTINE ${table}`) || plan.includes(`MATERIALIZE ${table}`);
  if (!verb || isSubquery || SMALL.test(table) || /CONSTANT ROW|VIRTUAL TABLE INDEX \d+:M/.test(step))
    return false;
  return verb === 'SCAN' || WIDE_KEY.test(step);
}

describe('the cost of a message', () => {
  it('is one model call, and a fixed number of statements and commits', async () => {
    const { sim, model, run, transaction, statements, ran, sent } = await startRecording();
    const person = sim.addUser('Tom');
    const chat = sim.openChat('direct', { with: person });
    sim.say(chat, person, 'Where is the lighthouse?');
    await sent(1);
    run.mockClear();
    transaction.mockClear();
    sim.say(chat, person, 'Who keeps the lighthouse?');
    await sent(2);

    expect(model.calls).toHaveLength(2);
    expect(writesIn(statements())).toEqual([
      ...['INSERT inbox', 'INSERT memories'],
      'INSERT turns',
      'INSERT spend',
      ...['UPDATE spend', 'INSERT spend_totals'],
      ...['UPDATE turns', 'UPDATE inbox', 'INSERT memories', 'INSERT participants', 'INSERT outbox'],
      'UPDATE outbox',
      'UPDATE outbox',
    ]);
    // Those that are flushed come before the acknowledgement, the model call and the send, and after the send.
    const flushed = transaction.mock.calls.map(([isProvisional]) => !isProvisional);
    expect(flushed).toEqual([true, false, true, false, false, true, true]);
    // The last looks at an empty queue may fall on either side of the count.
    expect(ran(/^SELECT/).length).toBeLessThanOrEqual(18);
  });

  it('never loads Prisma, and reads no table from end to end, from the start through turns and sweeps', async () => {
    const { sim, clock, chores, ran, query, sent, scans } = await startRecording({
      CONVERSATION_LENGTH: '2',
    });
    const person = sim.addUser('Tom');
    let count = 0;
    for (const chat of [sim.openChat('direct', { with: person }), sim.openChat('group')]) {
      for (const text of [
        'The key is under the anchor',
        'Nice weather',
        'And the tide?',
        'Where is the key?',
      ]) {
        const message = sim.say(chat, person, text, { mention: true, replyTo: sim.botMessages(chat).at(-1) });
        await sent(++count);
        if (chat.kind === 'group') sim.say(chat, person, 'Just chatting', { replyTo: message });
      }
    }
    const unindexed = () => query('SELECT 1 FROM search_entries WHERE "roomId" IS NOT NULL');
    await expect.poll(() => chores.advance(MINUTE_MS).then(unindexed)).toEqual([]);
    const sweeps = ran(/HAVING/).length;
    await expect.poll(() => clock.advance(1000).then(() => ran(/HAVING/).length)).toBeGreaterThan(sweeps);

    expect(ran(/search_terms MATCH/)).not.toEqual([]);
    // Prisma names every table so.
    expect(ran(/`main`/)).toEqual([]);
    expect(await scans()).toEqual([]);
  });

  it('is not paid again at each look at a busy chart', async () => {
    const { sim, app, clock, sent } = await startRecording({ TROUPE_ADMIN_TOKEN: ADMIN_TOKEN });
    sim.say(sim.openChat('group'), sim.addUser('Tom'), 'Hello', { mention: true });
    await sent(1);
    const { call } = adminOf(app);
    const quiet = async () =>
      (await call('GET /api/charts/traffic')).buckets.reduce((sum, { counts }) => sum + counts.quiet, 0);
    const overhear = (count: number) =>
      app.stage.store.session.execute(
        `INSERT INTO inbox ("id", "roomId", "kind", "nativeId", "state", "outcome", "happenedAt", "receivedAt")
         WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${count})
         SELECT hex(randomblob(16)), "roomId", "kind", n, 'done', 'muted', "happenedAt", "receivedAt"
         FROM numbers, (SELECT * FROM inbox WHERE "kind" = 'message' LIMIT 1)`,
        [],
      );
    expect(await quiet()).toBe(0);
    await overhear(5000);
    expect(await quiet()).toBe(5000);
    await overhear(1);
    expect(await quiet()).toBe(5000);
    await clock.advance(1000);
    expect(await quiet()).toBe(5001);
  });

  it('stays the same for an operator who looks it up, lists it or charts it', async () => {
    const { sim, app, run, sent, scans } = await startRecording({ TROUPE_ADMIN_TOKEN: ADMIN_TOKEN });
    const { id: link } = sim.say(sim.openChat('group'), sim.addUser('Tom'), 'Hello', { mention: true });
    await sent(1);
    run.mockClear();
    const { call } = adminOf(app);
    const [{ id, room }] = (await call('GET /api/traces', { query: { link } })).items;
    const { turn } = await call('GET /api/traces/:id', { params: { id } });
    await call('GET /api/traces/:id', { params: { id: turn.id } });
    await call('GET /api/traces', { query: { link: sim.botMessages()[0].id } });
    await call('GET /api/traces', { query: { roomId: room.id } });
    await call('GET /api/rooms/:id/messages', { params: { id: room.id } });
    for (const name of Object.keys(ROUTES) as RouteName[]) if (/^GET [^:]+$/.test(name)) await call(name);
    await send(app, '/metrics', { headers: bearer() });
    // A page of the newest may walk an index, if it has nothing to sort and so stops at its limit.
    const isPage = (scan: string) => /\(kind=\?\) in .* ORDER BY .*createdAt. DESC/.test(scan);
    const growing = (await scans()).filter((scan) =>
      /^\w+ (main\.)?(inbox|outbox|turns|memories|m|refusals|spend) /.test(scan),
    );
    expect(growing.filter((scan) => !isPage(scan))).toEqual([]);
  });
});
