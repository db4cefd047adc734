import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { inspect, promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { silentLogger } from '../../../src/core/logger.js';
import { packageRoot } from '../../../src/core/package.js';
import { type Client, isStoreOutage } from '../../../src/store/database/index.js';
import { bundledMigrations } from '../../../src/store/database/migrations.js';
import { openPostgres } from '../../../src/store/database/postgres.js';
import { POSTGRES_LIMITS } from '../../../src/store/database/postgres-client.js';
import {
  describeOnPostgres,
  freshDatabaseUrl,
  freshDataDir,
  freshLocation,
  onPostgres,
  openTestDatabase,
} from '../../support/database.js';

const PASSWORD = 'hunter2hunter2';

const add = (client: Client, id: string) => client.agent.create({ data: { id, name: id, character: '' } });
const freshSchema = () => freshLocation('postgresql') as { url: string; schema: string };

async function openWithLimits(location, limits) {
  const database = await openPostgres(location, silentLogger(), { ...POSTGRES_LIMITS, ...limits });
  onTestFinished(() => database.close());
  return database;
}

/** Stands between client and server, and can turn the open connections deaf without closing them. */
async function startRelay(url: string) {
  const address = new URL(url);
  const { hostname, port } = address;
  const sockets: Socket[] = [];
  const relay = createServer((client) => {
    const server = connect(Number(port), hostname);
    client.pipe(server).pipe(client);
    sockets.push(
      client.on('error', () => {}),
      server.on('error', () => {}),
    );
  }).listen(0, '127.0.0.1');
  await once(relay, 'listening');
  onTestFinished(() => {
    relay.close();
    for (const socket of sockets) socket.destroy();
  });
  address.host = `127.0.0.1:${(relay.address() as AddressInfo).port}`;
  const deafen = () => {
    for (const socket of sockets) socket.unpipe().resume();
  };
  return { url: address.href, deafen };
}

async function refusalOf(url: string) {
  const error = await openTestDatabase({ url }).then(
    () => expect.unreachable(),
    (failure) => failure,
  );
  expect(inspect(error, { depth: 9 })).not.toContain('hunter2');
  return error;
}

it.each([
  `mysql://ada:${PASSWORD}@127.0.0.1/db`,
  `ada:${PASSWORD}@127.0.0.1/db`,
  `postgresql://ada:${PASSWORD}/x@127.0.0.1/db`,
  `postgresql://localhost:12/${PASSWORD}@127.0.0.1/db`,
  `postgresql://ada:x@localhost/${PASSWORD}@127.0.0.1/db`,
  `postgresql://localhost:12?${PASSWORD}@127.0.0.1/db`,
  `postgresql://localhost:12#${PASSWORD}@127.0.0.1/db`,
  `postgresql://ada:${PASSWORD}@127.0.0.1:port/db`,
])('refuses the URL %s without showing its password', async (url) => {
  expect(await refusalOf(url)).toMatchObject({ code: 'DATABASE_URL_INVALID' });
});

it('names a server that hangs up, without the password', async () => {
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const error = await refusalOf(`postgresql://ada:${PASSWORD}@${host}/db`);
  expect(error).toMatchObject({ code: 'DATABASE_UNAVAILABLE', message: expect.stringContaining(host) });
  expect(isStoreOutage(error)).toBe(true);
});

describeOnPostgres('PostgreSQL', () => {
  it('names a wrong password as the cause, without showing it, and counts it as an outage', async () => {
    const url = new URL(freshSchema().url);
    url.password = PASSWORD;
    const error = await refusalOf(url.href);
    expect(error.message).toMatch(/password authentication failed.*DATABASE_URL/);
    expect(isStoreOutage(error)).toBe(true);
  });

  it("migrates once however many start together, and leaves another application's tables alone", async () => {
    const url = await freshDatabaseUrl();
    await onPostgres(
      `CREATE TABLE agents AS SELECT 'theirs' AS id; CREATE TABLE embeddings (id text);
       CREATE TABLE _prisma_migrations AS SELECT 'theirs' AS migration_name`,
      url,
    );
    const [database] = await Promise.all(Array.from({ length: 6 }, () => openTestDatabase({ url })));
    await add(database.client, 'ours');
    expect(await database.execute('DELETE FROM agents', [])).toBe(1);
    await expect(database.execute('DELETE FROM embeddings', [])).rejects.toThrow('does not exist');

    expect(await onPostgres('SELECT * FROM troupe._prisma_migrations', url)).toHaveLength(
      bundledMigrations('postgresql').length,
    );
    expect(await onPostgres('SELECT * FROM public.agents, public._prisma_migrations', url)).toEqual([
      { id: 'theirs', migration_name: 'theirs' },
    ]);
  });

  it('does not call a transaction committed after a failure in it was caught', async () => {
    const database = await openTestDatabase(freshSchema());
    const forgiving = database.transaction(async (tx) => {
      await add(tx, 'a');
      await add(tx, 'a').catch(() => {});
    });
    await expect(forgiving).rejects.toThrow('Nothing was committed');
    expect(await database.client.agent.count()).toBe(0);
  });

  it('waits like a full disk when a table has no numbers left, and says why', async () => {
    const database = await openTestDatabase(freshSchema());
    const erase = () =>
      database.transaction(async (tx) => {
        await add(tx, 'a');
        await database.execute(`INSERT INTO erasures ("subject", "dueAt") VALUES ('{}', now())`, [], tx);
      });
    await database.query(`SELECT setval('erasures_seq_seq', 2147483647)`, []);

    for (const write of [
      erase,
      () => database.client.erasure.create({ data: { subject: '{}', dueAt: new Date() } }),
    ]) {
      await expect(write()).rejects.toThrow('The table erasures has used up its row numbers');
      await expect(write()).rejects.toSatisfy(isStoreOutage);
    }
    expect(await database.client.agent.count()).toBe(0);
  });

  it('frees the connection from a transaction that waits on itself', async () => {
    const database = await openWithLimits(freshSchema(), { transactionMs: 200 });
    const stuck = database.transaction((tx) => add(tx, 'undone').then(() => new Promise(() => {})));
    await expect(stuck).rejects.toSatisfy(isStoreOutage);
    await add(database.client, 'undone');
  });

  it('takes the locks of a frozen transaction away, and commits none of it', async () => {
    const location = freshSchema();
    const frozen = await openWithLimits(location, { idleInTransactionMs: 300 });
    const other = await openTestDatabase(location);
    const waking = frozen.transaction(async (tx) => {
      // The first statement may itself come too late on a busy machine, which ends the same way.
      await add(tx, 'contested').finally(() => add(other.client, 'contested'));
      await add(tx, 'late');
    });
    await expect(waking).rejects.toSatisfy(isStoreOutage);
    expect(await other.client.agent.findMany({ select: { id: true } })).toEqual([{ id: 'contested' }]);
  });

  it('gives up on a connection that has gone silent, and does not use it again', async () => {
    const location = freshSchema();
    const relay = await startRelay(location.url);
    const database = await openWithLimits({ ...location, url: relay.url }, { silenceMs: 500 });
    const backend = async (tx?: Client) => (await database.query('SELECT pg_backend_pid()', [], tx))[0];
    const workingBackend = () => expect.poll(() => backend()).toBeDefined();

    await workingBackend();
    relay.deafen();
    await expect(database.ping()).rejects.toSatisfy(isStoreOutage);
    await workingBackend();
    const cutOff = database.transaction(async (tx) => {
      relay.deafen();
      await backend(tx);
    });
    await expect(cutOff).rejects.toSatisfy(isStoreOutage);
    await workingBackend();
  });

  it('reports an outage while the server is down, and carries on after its restart', async (context) => {
    const [{ setting: bin }] = await onPostgres("SELECT setting FROM pg_config WHERE name = 'BINDIR'");
    context.skip(!existsSync(bin), "the test server's programs are not on this machine");
    const folder = freshDataDir();
    const server = async (verb: string) => {
      const env = { PATH: process.env.PATH, POSTGRES_BIN: bin };
      return (
        await promisify(execFile)(join(packageRoot, 'scripts/postgres'), [verb, folder], { env })
      ).stdout.trim();
    };
    onTestFinished(async () => void (await server('stop')));
    const database = await openTestDatabase({ url: await server('start') });
    await Promise.all(['a', 'b', 'c'].map((id) => add(database.client, id)));

    const interrupted = database.transaction(async (tx) => {
      await add(tx, 'undone');
      await server('stop');
    });
    await expect(interrupted).rejects.toSatisfy(isStoreOutage);
    await expect(database.ping()).rejects.toSatisfy(isStoreOutage);
    await expect(add(database.client, 'refused')).rejects.toSatisfy(isStoreOutage);
    await expect(database.transaction((tx) => add(tx, 'refused'))).rejects.toSatisfy(isStoreOutage);

    await server('restart');
    await database.transaction((tx) => add(tx, 'd'));
    expect(await database.query('SELECT COUNT(*) AS n FROM agents', [])).toEqual([{ n: 4 }]);
  });

  it('lets pg-boss share its schema and its transactions', async () => {
    const { PgBoss, fromPrisma } = await import('pg-boss');
    const database = await openTestDatabase(freshSchema());
    const boss = new PgBoss({ ...database.postgres.pool, schema: database.postgres.schema });
    onTestFinished(() => boss.stop({ graceful: false }));
    await boss.start();
    await boss.createQueue('rooms');

    const send = (tx: Client, room: string) => boss.send('rooms', { room }, { db: fromPrisma(tx) });
    await database.transaction((tx) => send(tx, 'kept'));
    const undone = database.transaction((tx) =>
      send(tx, 'undone').then(() => Promise.reject(new Error('no'))),
    );
    await expect(undone).rejects.toThrow('no');
    expect(await boss.fetch('rooms', { batchSize: 5 })).toMatchObject([{ data: { room: 'kept' } }]);
  });
});
