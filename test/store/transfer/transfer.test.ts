import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { gunzipSync, gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, it } from 'vitest';
import { writeFixture } from '../../../scripts/fixtures/write.js';
import { run } from '../../../scripts/lib/project.js';
import { modelsIn } from '../../../scripts/lib/schema.js';
import { silentLogger } from '../../../src/core/logger.js';
import { packageRoot } from '../../../src/core/package.js';
import { Secrets } from '../../../src/core/secrets.js';
import { Traces } from '../../../src/gateway/traces/index.js';
import { type Database, openDatabase } from '../../../src/store/database/index.js';
import { bundledMigrations } from '../../../src/store/database/migrations.js';
import { Prisma } from '../../../src/store/generated/sqlite/client.js';
import { Store } from '../../../src/store/index.js';
import { inspectDatabase, requireCurrent } from '../../../src/store/inspect.js';
import { backUp, exportData, importData, restoreData } from '../../../src/store/transfer/index.js';
import { tablesAt } from '../../../src/store/transfer/layout.js';
import { startDiscordSimulator } from '../../../src/testing/discord/index.js';
import { startTelegramSimulator } from '../../../src/testing/telegram/index.js';
import { gate } from '../../gateway/privacy/scene.js';
import { ADA, runCli, spawnCli } from '../../support/cli.js';
import { describeEachDatabase, describeOnPostgres, freshDataDir } from '../../support/database.js';
import { asked, forThisTest, said, startApp, startEchoModel } from '../../support/scene.js';
import { emptySite, expectToCarryOn, type Site, siteWithDatabase, siteWithExport } from './rig.js';

const NOT_CARRIED = {
  ConnectionReport: 'connection_reports',
  Lease: 'leases',
  OperatorCode: 'operator_codes',
  SignIn: 'sign_ins',
};

let fixture: string;
let exportFile: string;
let later: ReturnType<typeof laterRelease>;

beforeAll(async () => {
  fixture = mkdtempSync(join(tmpdir(), 'troupe-test-'));
  exportFile = join(fixture, 'export.jsonl');
  await writeFixture(fixture);
  later = laterRelease(join(fixture, 'later'));
  return () => rmSync(fixture, { recursive: true });
}, 240_000);

async function using<Result>({ location }: Site, work: (database: Database) => Promise<Result>) {
  const database = await openDatabase(location, { logger: silentLogger() });
  try {
    return await work(database);
  } finally {
    await database.close();
  }
}

/** Through Prisma, which shares no code with an export. */
function contentsOf(site: Site) {
  const show = (row) =>
    JSON.stringify(row, (_key, value) => (typeof value === 'bigint' ? Number(value) : value));
  return using(site, async ({ client }) => {
    const contents: Record<string, string[]> = {};
    for (const model of Object.keys(Prisma.ModelName).filter((name) => !NOT_CARRIED[name]))
      contents[model] = (await client[model[0].toLowerCase() + model.slice(1)].findMany()).map(show).sort();
    return contents;
  });
}

const newFile = (name: string) => join(freshDataDir(), name);
const importText = (site: Site, text: string | Buffer) =>
  importData(site, () => Readable.from([Buffer.from(text)]));
const modeOf = (file: string) => statSync(file).mode & 0o777;

async function exported(site: Site) {
  const file = newFile('export.jsonl');
  return { ...(await exportData(site, file, new Secrets())), file, text: readFileSync(file, 'utf8') };
}

const fillCache = ({ client }: Database, count: number) =>
  client.cacheEntry.createMany({
    data: Array.from({ length: count }, (_, at) => ({
      id: `${at}`,
      agentId: 'a',
      key: 'k',
      value: `"${'v'.repeat(99)}"`,
    })),
  });

it('carries every table of the schema but those listed, and none that is written by hand', async () => {
  const declared = [...modelsIn(join(packageRoot, 'prisma')).matchAll(/@@map\("(\w+)"\)/g)].map(
    ([, name]) => name,
  );
  const carried = (await tablesAt(bundledMigrations('sqlite').at(-1).name)).map(({ name }) => name);
  expect([...carried, ...Object.values(NOT_CARRIED)].sort()).toEqual(declared.sort());
});

describeOnPostgres('moving an installation', () => {
  it('gives the same rows in PostgreSQL, and again back in SQLite', async () => {
    const first = await siteWithDatabase(fixture);
    const { roomId, entityId } = await using(first, ({ client }) => client.memory.findFirst());
    const memory = {
      roomId,
      entityId,
      kind: 'odd',
      text: '\ufeff"\\\t\u2028 🏮 $1 ',
      createdAt: new Date(-1),
    };
    await using(first, async (database) => {
      const { client } = database;
      const total = { payerId: 'p', scope: '', calls: 2 ** 31 - 1, unpriced: -1 };
      await client.spendTotal.create({
        data: { ...total, period: 'a', tokens: 2n ** 63n - 1n, dollars: 0.1 + 0.2 },
      });
      await client.spendTotal.create({
        data: { ...total, period: 'b', tokens: -(2n ** 53n) - 1n, dollars: 1e-300 },
      });
      await client.schedule.create({ data: { id: 'far', dueAt: new Date('9999-12-31T23:59:59.999Z') } });
      const { seq } = await client.memory.create({ data: { ...memory, id: 'odd' } });
      const values = Uint8Array.from({ length: 256 }, (_, byte) => byte);
      await client.vector.create({ data: { memorySeq: seq, model: 'all bytes', dimensions: 64, values } });
      await client.memory.create({ data: { ...memory, id: 'gone', seq: 5000 } });
      await client.memory.delete({ where: { id: 'gone' } });
      await fillCache(database, 1500);
    });
    const original = await contentsOf(first);
    expect(Object.values(original).filter((rows) => rows.length > 0).length).toBeGreaterThan(26);

    // Through a pipe, between machines that are not in UTC.
    const second = await emptySite('postgresql');
    const from = spawnCli(['export', '-'], { ...first.env, TZ: 'America/Lima' });
    const to = spawnCli(['import', '-'], { ...second.env, TZ: 'Pacific/Auckland' });
    from.child.stdout.pipe(to.child.stdin);
    expect([await from.exited, await to.exited], to.output.stderr).toEqual([0, 0]);
    expect(await contentsOf(second)).toEqual(original);

    const file = newFile('back.jsonl.gz');
    expect(await runCli(['export', file], { ...second.env, TZ: 'Asia/Kathmandu' })).toMatchObject({
      code: 0,
    });
    const body = (text: string) =>
      text
        .split('\n')
        .filter((line) => line.startsWith('['))
        .sort();
    expect(body(gunzipSync(readFileSync(file)).toString())).toEqual(body(from.output.stdout));
    const third = await siteWithExport('sqlite', file);
    expect(await contentsOf(third)).toEqual(original);

    for (const site of [second, third]) {
      const added = await using(site, ({ client }) =>
        client.memory.create({ data: { ...memory, id: 'new' } }),
      );
      expect(added.seq).toBe(5001);
      // As text, because libsql rounds them on their way to Prisma.
      const sql = `SELECT CAST("tokens" AS TEXT) AS "tokens" FROM spend_totals WHERE "payerId" = 'p' ORDER BY "period"`;
      expect(await using(site, (database) => database.query(sql, []))).toEqual([
        { tokens: '9223372036854775807' },
        { tokens: '-9007199254740993' },
      ]);
    }
  });

  it('leaves PostgreSQL empty if it cannot take a late row', async () => {
    const [from, to] = [await siteWithDatabase(fixture), await emptySite('postgresql')];
    await using(from, (database) => database.execute(`UPDATE worlds SET "name" = 'a' || char(0) || 'b'`, []));
    const { text } = await exported(from);
    expect(text).toContain('"a\\u0000b"');
    await expect(importText(to, text)).rejects.toThrow(/table worlds: .* name has a NUL/);
    expect(Object.values(await contentsOf(to)).flat()).toEqual([]);
  });
});

describeEachDatabase('an export', (_open, dialect) => {
  it('lets the bot carry on with its memory, and leaves out no table but on purpose', async () => {
    const site = await siteWithExport(dialect, exportFile);
    const { app, store } = await expectToCarryOn(site, fixture);
    await store.database.execute('CREATE TABLE scores (points INTEGER)', []);
    expect((await exported(site)).leftOut).toEqual(['scores']);
    await app.stop();
    await expect(importText(site, readFileSync(exportFile))).rejects.toMatchObject({
      code: 'DATABASE_NOT_EMPTY',
    });
  });

  it('is of one moment, whatever is written while it is read', async () => {
    const site = await siteWithExport(dialect, exportFile);
    await using(site, (database) => fillCache(database, 3000));
    const before = await exported(site);
    let text = '';
    const slowReader = new Writable({
      write(chunk, _encoding, done) {
        const change = text ? Promise.resolve() : using(site, ({ client }) => client.room.deleteMany());
        text += chunk;
        change.then(() => done(), done);
      },
    });
    expect((await exportData(site, slowReader, new Secrets())).rows).toBe(before.rows);
    await expect.poll(() => text).toContain('My boat is called Petrel.');
    expect((await exported(site)).text).not.toContain('My boat is called Petrel.');
  });
});

describe('an export', () => {
  it("holds no secret of the environment's, a character's or the console's that was pasted into a chat", async () => {
    const site = await siteWithDatabase(fixture);
    const [key, own, admin] = ['sk-pasted-into-the-chat', 'hunter22', 'the-saved-admin-token'];
    const character = newFile('nova.json');
    const secrets = { SHOP_PASSWORD: own, OTHER_PASSWORD: 'telegram' };
    writeFileSync(character, JSON.stringify({ name: 'Nova', settings: { secrets } }));
    writeFileSync(join(site.dataDir, 'admin-token'), `${admin}\n`);
    await using(site, async ({ client }) => {
      await client.memory.updateMany({
        where: { text: 'My boat is called Petrel.' },
        data: { text: `${own}, ${admin}` },
      });
      await client.cacheEntry.updateMany({ data: { value: `{"token":"${key}"}` } });
    });
    const { stdout, stderr } = await runCli(['export', '-', character], { ...site.env, OPENAI_API_KEY: key });
    expect(stdout).not.toMatch(
      /sk-pasted|hunter22|saved-admin|harbour-key|simulated-telegram-token|sk-simulated/,
    );
    expect(stdout).toContain('"[redacted], [redacted]"');
    // That password is also a word, which the data needs.
    expect(stdout).toContain('"telegram"');
    expect(stderr).toContain('replaced by [redacted]');
  });

  it('never takes the place of a file, and makes no database where there is none', async () => {
    const [site, empty] = [await siteWithDatabase(fixture), await emptySite('sqlite')];
    const file = newFile('mine');
    writeFileSync(file, 'mine');
    await expect(exportData(site, file, new Secrets())).rejects.toMatchObject({ code: 'FILE_EXISTS' });
    await expect(backUp(site, file)).rejects.toMatchObject({ code: 'FILE_EXISTS' });
    expect(readFileSync(file, 'utf8')).toBe('mine');
    await expect(backUp(empty)).rejects.toMatchObject({ code: 'NOTHING_STORED' });
    expect(readdirSync(empty.dataDir)).toEqual([]);
  });

  it('is read after an editor has given it a byte-order mark and other line ends', async () => {
    const site = await emptySite('sqlite');
    await importText(site, `\ufeff${readFileSync(exportFile, 'utf8').replaceAll('\n', '\r\n')}\r\n`);
    expect(await contentsOf(site)).toEqual(await contentsOf(await siteWithDatabase(fixture)));
  });

  it('is refused if it is damaged or too new, with the line, and leaves nothing behind', async () => {
    const text = readFileSync(exportFile, 'utf8');
    const lines = text.trimEnd().split('\n');
    const boat = lines.findIndex((line) => line.includes('"My boat is called Petrel."'));
    const edited = (change: (line: string) => string) => lines.with(boat, change(lines[boat])).join('\n');
    const site = await emptySite('sqlite');
    for (const [damaged, complaint] of [
      ['', 'it is empty'],
      ['{"name":"Nova"}', 'line 1 is not its header'],
      [text.replace('"version":1', '"version":2'), /newer release .* format 2/],
      [lines.slice(0, boat).join('\n'), `line ${boat}: it stops there`],
      [text.slice(0, text.indexOf(lines[boat]) + 9), `line ${boat + 1}: it is cut short`],
      [edited((line) => line.replace('Petrel', 'Petrol')), `change in lines 1 to ${lines.length}`],
      [edited((line) => line.replace(/^\[\d+/, '[1.5')), `line ${boat + 1}: a value of memories.seq`],
      [edited((line) => `${line}\n${line}`), `line ${boat + 2}: UNIQUE`],
      [lines.toSpliced(2, 1).join('\n'), `line ${lines.length - 1}: it counts`],
      [text + text, `line ${lines.length + 1}: there is more`],
      [gzipSync(text).subarray(0, -4), /line \d+: gzip reports/],
    ] as const)
      await expect(importText(site, damaged)).rejects.toThrow(complaint);
    expect(readdirSync(site.dataDir).sort()).toEqual(['chat', 'gateway.lock']);
  });
});

describeEachDatabase('a backup', (_open, dialect) => {
  it('is made while the gateway runs, and once restored sends nothing a second time', async () => {
    const [telegram, model] = await Promise.all([forThisTest(startTelegramSimulator()), startEchoModel()]);
    const site = await emptySite(dialect);
    const env = { ...site.env, ...telegram.env, ...model.env };
    const [ann, ben] = ['Ann', 'Ben'].map((name) => {
      const user = telegram.addUser(name);
      const chat = telegram.openChat('direct', { with: user });
      return { say: (text: string) => telegram.say(chat, user, text), heard: () => said(telegram, chat) };
    });
    const first = await startApp(env);
    ann.say('one');
    ben.say('two');
    await first.settled(2);

    // A reply that has not left yet, a turn that is under way, and a reminder whose time passes.
    const { opened: backedUp, open: proceed } = gate();
    const echo = model.script;
    model.script = async (call) => backedUp.then(() => echo(call));
    ann.say('slow');
    await expect.poll(() => model.calls.flatMap(asked)).toContain('slow');
    const { roomId, entityId: agentId } = await first.client.memory.findFirst({ where: { text: 're: two' } });
    const unsent = {
      id: 'unsent',
      roomId,
      agentId,
      state: 'pending',
      createdAt: new Date(),
      notBefore: new Date(9e12),
    };
    await first.client.outboxPart.create({ data: unsent });
    const reminder = {
      id: 'r',
      accountId: 'elsewhere',
      agentId,
      roomId,
      entityId: 'e',
      memoryId: 'm',
      text: 't',
    };
    await first.client.reminder.create({ data: { ...reminder, dueAt: new Date(0) } });
    const { file } = await backUp(site);
    expect(modeOf(file)).toBe(0o600);
    await expect(restoreData(site, file)).rejects.toThrow('Another Troupe is already running');
    proceed();
    await expect.poll(ann.heard).toEqual(['re: one', 're: slow']);
    await first.app.stop();
    const later = await contentsOf(site);

    const cut = newFile('cut');
    writeFileSync(cut, readFileSync(file).subarray(0, statSync(file).size / 2));
    await expect(restoreData(site, cut)).rejects.toMatchObject({ code: expect.stringMatching(/_DAMAGED$/) });
    expect(await contentsOf(site)).toEqual(later);

    const { kept, ...restored } = await restoreData(site, file);
    expect(restored).toEqual({ failures: 2, reminders: 1, operators: [], leftOut: [] });
    const restoredAt = Date.now();
    const second = await startApp(env);
    // Telegram dates a message to the second.
    await expect.poll(() => Date.now() - restoredAt).toBeGreaterThan(1000);
    ann.say('three');
    await expect.poll(ann.heard).toEqual(['re: one', 're: slow', 're: three']);
    const failures = await second.store.failures.list();
    expect(failures.map(({ kind }) => kind).sort()).toEqual(['delivery', 'message']);
    await second.store.failures.retry(failures.find(({ kind }) => kind === 'message').id);
    await expect.poll(ann.heard).toEqual(['re: one', 're: slow', 're: three', 're: slow']);
    expect(ben.heard()).toEqual(['re: two']);

    expect(modeOf(kept)).toBe(0o600);
    const elsewhere = await emptySite('sqlite');
    await restoreData(elsewhere, kept);
    expect((await contentsOf(elsewhere)).Memory).toEqual(later.Memory);
  });
});

describe('a restore', () => {
  it('keeps what Discord offers again as context, answers none of it, and obeys only /forget', async () => {
    const [discord, model] = await Promise.all([forThisTest(startDiscordSimulator()), startEchoModel()]);
    const site = await emptySite('sqlite');
    const env = { ...site.env, ...discord.env, ...model.env };
    const ann = discord.addUser('Ann');
    const ben = discord.addUser('Ben');
    const [chat, bens] = [ann, ben].map((user) => discord.openChat('direct', { with: user }));
    const first = await startApp(env);
    await expect.poll(() => first.app.status()).toMatchObject([{ state: 'connected' }]);
    discord.say(chat, ann, 'one');
    discord.say(bens, ben, 'private');
    await first.settled(2);
    const { file } = await backUp(site);
    const later = discord.say(chat, ann, 'two');
    await expect.poll(() => said(discord, chat)).toEqual(['re: one', 're: two']);
    discord.say(chat, ann, '/reset');
    await expect.poll(() => said(discord, chat)).toHaveLength(3);
    discord.say(bens, ben, '/forget confirm');
    await expect.poll(() => said(discord, bens)).toHaveLength(2);
    await first.app.stop();
    const before = said(discord, chat);

    await restoreData(site, file);
    const second = await startApp(env);
    const traces = new Traces(second.store, second.app.stage.environment);
    await expect.poll(() => traces.find(later.id)).toMatchObject([{ reason: { code: 'before_restore' } }]);
    discord.say(chat, ann, 'three');
    await expect.poll(() => said(discord, chat)).toEqual([...before, 're: three']);
    expect(model.calls.at(-1).text).toMatch(/one.*two.*three/s);
    await expect.poll(() => second.client.memory.count({ where: { text: 'private' } })).toBe(0);
    await expect.poll(() => second.store.inbox.roomsWithWork(Date.now())).toEqual([]);
    expect(said(discord, bens)).toHaveLength(2);
  });

  it('replaces a database that crashed or is damaged, and keeps all that it held', async () => {
    const [live, crashed, damaged] = [
      await siteWithDatabase(fixture),
      await emptySite('sqlite'),
      await emptySite('sqlite'),
    ];
    await using(live, async (database) => {
      await fillCache(database, 3);
      for (const name of ['troupe.db', 'troupe.db-wal']) {
        cpSync(join(live.dataDir, name), join(crashed.dataDir, name));
        writeFileSync(join(damaged.dataDir, name), 'Not a database. '.repeat(99));
      }
    });
    const { kept } = await restoreData(crashed, exportFile);
    await restoreData(damaged, kept);
    expect((await contentsOf(damaged)).CacheEntry).toEqual((await contentsOf(live)).CacheEntry);
    expect((await contentsOf(crashed)).CacheEntry).toHaveLength(
      (await contentsOf(live)).CacheEntry.length - 3,
    );
  });

  it('sets aside a tool call that waited, names the operators, and clears what a crash left', async () => {
    const [from, site] = [await siteWithDatabase(fixture), await siteWithDatabase(fixture)];
    const turnId = await using(from, async ({ client }) => {
      const { seq, turnId } = await client.inboxEvent.findFirst({ where: { outcome: 'answered' } });
      await client.inboxEvent.update({ where: { seq }, data: { state: 'held' } });
      await client.turn.update({ where: { id: turnId }, data: { state: 'suspended' } });
      await client.approval.updateMany({ data: { turnId, details: '{"kind":"call"}' } });
      await client.operator.deleteMany();
      await client.operator.create({ data: { person: 'telegram:7', createdAt: new Date() } });
      return turnId;
    });
    mkdirSync(join(site.dataDir, '.troupe-partial-killed'));
    const { operators } = await restoreData(site, (await backUp(from)).file);
    expect(operators).toEqual(['telegram:7']);
    expect(readdirSync(site.dataDir).join()).not.toContain('partial');
    await using(site, async (database) => {
      expect(await database.client.approval.count()).toBe(0);
      expect((await new Store(database).failures.list()).map(({ id }) => id)).toContain(turnId);
    });
  });
});

/** This build with one more migration, which renames a column, changes rows and rebuilds a numbered table. */
function laterRelease(folder: string) {
  for (const name of ['dist', 'prisma', 'characters', 'package.json'])
    cpSync(join(packageRoot, name), join(folder, name), { recursive: true });
  symlinkSync(join(packageRoot, 'node_modules'), join(folder, 'node_modules'));
  const common = `ALTER TABLE reminders RENAME "text" TO "words"; UPDATE reminders SET "words" = upper("words");`;
  const rebuild = `CREATE TABLE copy ("seq" INTEGER PRIMARY KEY AUTOINCREMENT, "subject" TEXT, "dueAt" DATETIME);
    INSERT INTO copy SELECT "seq", "subject", "dueAt" FROM erasures WHERE 0; DROP TABLE erasures; ALTER TABLE copy RENAME TO erasures;`;
  for (const [dialect, sql] of Object.entries({ sqlite: common + rebuild, postgresql: common })) {
    const migration = join(folder, 'prisma/migrations', dialect, '9000_later');
    mkdirSync(migration);
    writeFileSync(join(migration, 'migration.sql'), sql);
  }
  return ({ env }: Site, ...args: string[]) =>
    run(process.execPath, [join(folder, 'dist/cli.js'), ...args], { cwd: folder, env });
}

describeEachDatabase('a later release', (_open, dialect) => {
  it("brings this one's export forward, and what it writes is refused here", async () => {
    const [site, empty] = [await emptySite(dialect), await emptySite('sqlite')];
    await later(site, 'import', exportFile);
    const backup = (await later(site, 'backup')).trim();
    // A backup of PostgreSQL is an export already.
    const text =
      dialect === 'sqlite' ? await later(site, 'export', '-') : `${gunzipSync(readFileSync(backup))}`;
    expect(text).toMatch(/"words".*\n.*"TRIM THE WICK\."/);
    expect(text).toMatch(/"table":"erasures".*"counted":[1-9]/);
    await expect(importText(empty, text)).rejects.toMatchObject({ code: 'EXPORT_TOO_NEW' });
    await expect(restoreData(empty, backup)).rejects.toThrow('newer release');
    await expect(backUp(site)).rejects.toMatchObject({ code: 'DATABASE_TOO_NEW' });
    await expect(importText(site, readFileSync(exportFile))).rejects.toMatchObject({
      code: 'DATABASE_TOO_NEW',
    });
  });

  it("leaves a running gateway's database as it is, and makes none", async () => {
    const [site, empty] = [await emptySite(dialect), await emptySite(dialect)];
    Object.assign(site.env, (await startEchoModel()).env);
    await startApp(site.env);
    for (const command of [['why'], ['chat', ADA, '--message', 'Hello']])
      await expect(later(site, ...command)).rejects.toThrow('from an older release');
    await requireCurrent(site.location);
    await expect(requireCurrent(empty.location)).rejects.toMatchObject({ code: 'NOTHING_STORED' });
    expect([(await inspectDatabase(empty.location)).state, readdirSync(empty.dataDir)]).toEqual(['new', []]);
  });
});

it('keeps a snapshot of SQLite from before an upgrade, the last few only, and can go back to it', async () => {
  const site = await siteWithDatabase(fixture);
  Object.assign(site.env, (await startEchoModel()).env);
  const before = await contentsOf(site);
  const folder = join(site.dataDir, 'snapshots');
  mkdirSync(folder);
  for (const name of ['before-1.db', 'before-2.db', 'before-3.db', 'mine.db'])
    writeFileSync(join(folder, name), '');
  await later(site, 'chat', ADA, '--message', 'Hello');
  expect(readdirSync(folder).sort()).toEqual([
    'before-2.db',
    'before-3.db',
    'before-9000_later.db',
    'mine.db',
  ]);
  const snapshot = join(folder, 'before-9000_later.db');
  expect(modeOf(snapshot)).toBe(0o600);
  await expect(contentsOf(site)).rejects.toMatchObject({ code: 'DATABASE_TOO_NEW' });
  expect(await runCli(['restore', snapshot], site.env)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('What it replaced is in'),
  });
  const after = await contentsOf(site);
  expect([after.Memory, after.Reminder]).toEqual([before.Memory, before.Reminder]);
});

it('lets no command open the store by itself but init, which makes it', () => {
  const folder = join(packageRoot, 'src/cli');
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) =>
    name.endsWith('.ts'),
  );
  const openers = files.filter((name) =>
    /\bopen(Store|Database)\(/.test(readFileSync(join(folder, name), 'utf8')),
  );
  expect(openers.sort()).toEqual(['init.ts', 'live-store.ts']);
});
