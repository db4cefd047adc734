import { describe, expect, it } from 'vitest';
import { createTerminalConnector } from '../../src/connectors/terminal/index.js';
import { DAY_MS } from '../../src/core/clock.js';
import { newId, type UUID } from '../../src/core/ids.js';
import { applyRetention } from '../../src/gateway/privacy/housekeeping.js';
import { ROUTES } from '../../src/server/api/routes.js';
import type { Dialect } from '../../src/store/database/index.js';
import { ManualClock } from '../../src/testing/manual-clock.js';
import { startTelegramSimulator } from '../../src/testing/telegram/index.js';
import { startTwitterSimulator } from '../../src/testing/twitter/index.js';
import { ADMIN_TOKEN, adminOf, bearer, send } from '../support/api.js';
import { describeOnPostgres, freshStoreEnv } from '../support/database.js';
import { forThisTest, said, startApp, startEchoModel } from '../support/scene.js';

async function setUp(dialect: Dialect) {
  const [telegram, model] = await Promise.all([forThisTest(startTelegramSimulator()), startEchoModel()]);
  const env = {
    ...(await freshStoreEnv(dialect)),
    ...telegram.env,
    ...model.env,
    TROUPE_ADMIN_TOKEN: ADMIN_TOKEN,
    TROUPE_STREAM_REPLIES: 'false',
  };
  return { telegram, env };
}

function defineTour(dialect: Dialect) {
  it('answers every route as its description says, and does what the route is for', async () => {
    const { telegram, env } = await setUp(dialect);
    const x = await forThisTest(startTwitterSimulator());
    const heard: string[] = [];
    const { app, store, client, settled } = await startApp(
      { ...env, ...x.env, TWITTER_POLL_INTERVAL: '1', TWITTER_APPROVAL_ENABLED: 'true' },
      {
        characters: [{ name: 'Nova', bio: 'Keeps the lighthouse.', knowledge: ['The lamp burns paraffin.'] }],
        demo: {
          chats: () => [{ source: 'slack', name: 'Slack', lines: [] }],
          say: (_, text) => heard.push(text),
        },
      },
    );
    const { call, attempt, answered } = adminOf(app);
    const agentId = app.members[0].id;
    const ann = telegram.addUser('Ann');
    const direct = telegram.openChat('direct', { with: ann });
    const group = telegram.openChat('group', { name: '100% Keepers' });
    telegram.say(direct, ann, `my puffin ${ADMIN_TOKEN}`);
    await settled(1);
    telegram.say(group, ann, 'chatter');
    await settled(2);

    // Rooms, messages and traces.
    const first = await call('GET /api/rooms', { query: { limit: 1 } });
    const second = await call('GET /api/rooms', { query: { limit: 1, cursor: first.next } });
    const [[keepers], [withAnn]] = [first.items, second.items];
    expect([keepers.name, withAnn.name, second.next]).toEqual(['100% Keepers', 'Ann', undefined]);
    for (const [q, name] of [
      ['%', keepers.name],
      ['aNN', 'Ann'],
    ])
      expect((await call('GET /api/rooms', { query: { q } })).items).toMatchObject([{ name }]);
    const params = { id: withAnn.id };
    const newest = await call('GET /api/rooms/:id/messages', { params, query: { limit: 1 } });
    expect(newest.items).toMatchObject([{ author: 'Nova', fromAgent: true }]);
    const before = (seq: number) =>
      attempt('GET /api/rooms/:id/messages', { params, query: { cursor: seq } });
    expect([(await before(2 ** 31 - 1)).status, (await before(2 ** 31)).code]).toEqual([200, 'BAD_CURSOR']);
    const [question] = (await call('GET /api/rooms/:id/messages', { params, query: { cursor: newest.next } }))
      .items;
    const person = `telegram:${ann.id}`;
    expect(question).toMatchObject({ text: 'my puffin [redacted]', person, trace: { status: 'answered' } });
    const trace = await call('GET /api/traces/:id', { params: { id: question.id } });
    expect(trace).toMatchObject({ id: question.trace?.id, deliveries: [{ state: 'sent' }] });
    expect((await call('GET /api/traces', { query: { link: trace.id } })).items).toMatchObject([
      { id: trace.id },
    ]);
    expect((await call('GET /api/traces', { query: { roomId: keepers.id } })).items).toMatchObject([
      { status: 'quiet' },
    ]);

    // Charts and metrics.
    const { buckets } = await call('GET /api/charts/traffic');
    expect(buckets.reduce((sum, { counts }) => sum + counts.answered + counts.quiet, 0)).toBe(2);
    await expect
      .poll(async () => (await call('GET /api/charts/spend')).agents[0].days.some(({ tokens }) => tokens > 0))
      .toBe(true);
    const scrape = async () => (await send(app, '/metrics', { headers: bearer() })).text;
    await expect
      .poll(scrape)
      .toContain('troupe_turns_total{source="telegram",agent="Nova",status="answered"} 1');
    await expect.poll(scrape).toContain('troupe_budget_limit_tokens{agent="Nova",span="day"} 2000000');
    expect((await scrape()).split('\n').filter((line) => !/^(troupe_|# |$)/.test(line))).toEqual([]);

    // Following and muting.
    const put = (state: 'FOLLOWED' | 'MUTED' | 'DEFAULT') =>
      call('PUT /api/rooms/:id/agents/:agentId', { params: { id: keepers.id, agentId }, body: { state } });
    await put('MUTED');
    telegram.say(group, ann, 'muted', { mention: true });
    await settled(3);
    expect((await put('FOLLOWED')).agents).toMatchObject([{ state: 'FOLLOWED' }]);
    telegram.say(group, ann, 'followed');
    await expect.poll(() => said(telegram, group)).toEqual(['re: followed']);
    await settled(4);
    await put('DEFAULT');
    expect((await call('GET /api/rooms/:id', { params: { id: keepers.id } })).agents).toMatchObject([
      { state: 'DEFAULT' },
    ]);

    // A failure and an approval.
    telegram.faults.inject('send', { kind: 'refuse' });
    telegram.say(direct, ann, 'again');
    x.say(x.openChat('group'), x.addUser('Bo'), 'hello', { mention: true });
    await expect
      .poll(() => call('GET /api/status'))
      .toMatchObject({ isReady: true, failures: 1, waitingApprovals: 1 });
    const [{ id }] = (await call('GET /api/failures')).items;
    await call('POST /api/failures/:id/retry', { params: { id } });
    const [{ code }] = (await call('GET /api/approvals')).items;
    await call('POST /api/approvals/:code', {
      params: { code },
      body: { choice: 'approve', edit: 'Good evening' },
    });
    const late = await attempt('POST /api/approvals/:code', { params: { code }, body: { choice: 'reject' } });
    expect([late.status, late.code]).toEqual([409, 'NOT_DECIDED']);
    await expect.poll(() => said(telegram, direct)).toContain('re: again');
    await expect.poll(() => said(x)).toEqual([expect.stringContaining('Good evening')]);
    await client.approval.updateMany({ where: { code }, data: { state: 'draft' } });
    expect((await call('GET /api/drafts')).items).toMatchObject([{ kind: 'reply', texts: ['Good evening'] }]);

    // Memory.
    const search = async (kind: 'messages' | 'facts' | 'knowledge', q?: string) =>
      (await call('GET /api/memories', { query: { kind, ...(q && { q }) } })).items;
    await expect
      .poll(() => search('knowledge', 'lamps'))
      .toMatchObject([{ text: 'The lamp burns paraffin.' }]);
    const [passage] = await search('knowledge');
    expect((await attempt('DELETE /api/memories/:id', { params: passage })).code).toBe('KNOWLEDGE_FROM_FILE');
    const fact = { id: newId(), roomId: withAnn.id as UUID, entityId: agentId, createdAt: Date.now() };
    await store.memories.add(
      { memory: { ...fact, content: { text: 'Has a puffin.' } }, fromAgent: false },
      'facts',
    );
    await store.derivations.add(fact.id, [question.id]);
    expect(await search('facts', 'puffins')).toMatchObject([{ id: fact.id, origin: 'Ann' }]);
    await call('DELETE /api/memories/:id', { params: { id: question.id } });
    expect(await search('facts', 'puffins')).toEqual([]);
    expect(await call('GET /api/people/:person', { params: { person } })).toMatchObject({
      messages: 4,
      rooms: 2,
    });
    await call('DELETE /api/people/:person', { params: { person } });
    expect(await search('messages', 'chatter')).toEqual([]);

    // The rest.
    await call('POST /api/agents/:id/playground', { params: { id: agentId }, body: { text: 'hi' } });
    await expect
      .poll(() => call('GET /api/agents/:id/playground', { params: { id: agentId } }))
      .toMatchObject({ isBusy: false, lines: [{ text: 'hi' }, { text: 're: hi' }] });
    const [nova] = (await call('GET /api/agents')).agents;
    expect(nova.connections.map(({ source }) => source).sort()).toEqual(['telegram', 'twitter']);
    const [{ source }] = (await call('GET /api/demo')).platforms;
    await call('POST /api/demo/:source', { params: { source }, body: { text: 'knock' } });
    expect(heard).toEqual(['knock']);
    expect((await call('GET /api/audit')).items.map(({ action }) => action).sort()).toEqual([
      ...['approval.edit', 'approval.reject', 'failure.retry', 'memory.erase', 'person.forget'],
      ...['room.follow', 'room.mute', 'room.reset'],
    ]);
    await call('POST /api/session', { body: { code: (await app.signInLink()).split('#code=')[1] } });
    await call('DELETE /api/session');
    expect(await call('GET /api/openapi.json')).toMatchObject({ openapi: '3.1.0' });
    expect([...answered].sort()).toEqual(Object.keys(ROUTES).sort());
  });
}

describe('on SQLite', () => {
  defineTour('sqlite');

  it('keeps a playground chat for each character, through a restart and until it is erased', async () => {
    const { env } = await setUp('sqlite');
    const options = { characters: [{ name: 'Nova' }, { name: 'Orin' }] };
    const closed = { ...env, TROUPE_DIRECT_CHATS: 'off' };
    const before = await startApp(closed, options);
    const [nova, orin] = before.app.members.map(({ id }) => ({ params: { id } }));
    await adminOf(before.app).call('POST /api/agents/:id/playground', { ...orin, body: { text: 'hi' } });
    await before.settled(1);
    await before.app.stop();

    const { call } = adminOf((await startApp(closed, options)).app);
    const read = (whose = orin) => call('GET /api/agents/:id/playground', whose);
    const { lines } = await read();
    expect(lines.map(({ author, text }) => `${author}: ${text}`)).toEqual(['Operator: hi', 'Orin: re: hi']);
    expect((await read(nova)).lines).toEqual([]);
    const asked = { params: { id: lines[0].messageId ?? '' } };
    expect(await call('GET /api/traces/:id', asked)).toMatchObject({ status: 'answered' });
    const [room] = (await call('GET /api/rooms')).items;
    expect(room).toMatchObject({ type: 'DM', agents: [{ name: 'Orin' }] });
    await call('DELETE /api/memories/:id', { params: { id: room.lastMessage?.id ?? '' } });
    expect((await read()).lines).toMatchObject([{ text: 'hi' }]);
    await call('DELETE /api/people/:person', { params: { person: 'playground:operator' } });
    expect((await read()).lines).toEqual([]);
  });

  it('lets playground lines expire with the messages', async () => {
    const { env } = await setUp('sqlite');
    const { app, store, settled } = await startApp({ ...env, TROUPE_KEEP_MESSAGES_DAYS: '1' });
    const { call } = adminOf(app);
    const params = { id: app.members[0].id };
    await call('POST /api/agents/:id/playground', { params, body: { text: 'hi' } });
    await settled(1);
    const clock = new ManualClock(Date.now() + 2 * DAY_MS);
    await applyRetention({ ...app.stage.environment, store, clock }, new AbortController().signal);
    expect((await call('GET /api/agents/:id/playground', { params })).lines).toEqual([]);
  });

  it("refuses a connector that would pass its strangers off as the playground's operator", async () => {
    const terminal = createTerminalConnector({
      bot: { id: 'bot', name: 'Nova' },
      userName: 'Ann',
      print() {},
    });
    const connectors = [{ ...terminal, source: 'playground' }];
    await expect(startApp((await setUp('sqlite')).env, { connectors })).rejects.toThrow(
      'Give your connector another',
    );
  });

  it('is not ready while an account or the database does not work, and says why', async () => {
    const { telegram, env } = await setUp('sqlite');
    const body = { ok: false, error_code: 401, description: 'Unauthorized' };
    telegram.faults.inject('identify', { kind: 'respond', status: 401, body }, { times: Infinity });
    const { app, store } = await startApp(env);
    const { status, text } = await send(app, '/readyz');
    expect([status, JSON.parse(text).reasons]).toEqual([
      503,
      expect.arrayContaining([expect.stringContaining('TELEGRAM_BOT_TOKEN')]),
    ]);
    expect(text).not.toContain(telegram.env.TELEGRAM_BOT_TOKEN);

    await store.session.execute('ALTER TABLE agents RENAME TO lost', []);
    expect((await send(app, '/readyz')).text).toContain('The database does not answer.');
    const metrics = (await send(app, '/metrics', { headers: bearer() })).text;
    expect(metrics).toContain('troupe_database_up 0');
    expect(metrics).toContain('troupe_connections{source="telegram",state="failed"} 1');
    expect(metrics).not.toContain('troupe_failures');
  });
});

describeOnPostgres('on PostgreSQL', () => {
  defineTour('postgresql');

  it('serves the same console from a standby node', async () => {
    const { env } = await setUp('postgresql');
    const holder = await startApp(env);
    const standby = await startApp(env);
    const [here, there] = [adminOf(holder.app), adminOf(standby.app)];
    await expect
      .poll(async () => (await there.call('GET /api/agents')).agents[0].connections)
      .toMatchObject([{ state: 'standby', holder: { state: 'connected' } }]);
    await expect.poll(() => send(standby.app, '/readyz')).toMatchObject({ status: 200 });
    await there.call('POST /api/session', {
      body: { code: (await holder.app.signInLink()).split('#code=')[1] },
    });

    const params = { id: holder.app.members[0].id };
    const texts = async ({ call }: typeof here) =>
      (await call('GET /api/agents/:id/playground', { params })).lines.map(({ text }) => text);
    await here.call('POST /api/agents/:id/playground', { params, body: { text: 'one' } });
    await expect.poll(() => texts(there)).toEqual(['one', 're: one']);
    await there.call('POST /api/agents/:id/playground', { params, body: { text: 'two' } });
    await expect.poll(() => texts(here)).toEqual(['one', 're: one', 'two', 're: two']);
  });
});
