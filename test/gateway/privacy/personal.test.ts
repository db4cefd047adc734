import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { entityIdOf } from '../../../src/connectors/translate.js';
import { DAY_MS, HOUR_MS, systemClock } from '../../../src/core/clock.js';
import { newId } from '../../../src/core/ids.js';
import { applyRetention, finishErasures } from '../../../src/gateway/privacy/housekeeping.js';
import { ERASED_WITH, ERASURE_STEPS, NOTHING_PERSONAL } from '../../../src/store/erasure/steps.js';
import { Store } from '../../../src/store/index.js';
import { runCli } from '../../support/cli.js';
import { describeEachDatabase, freshDataDir, openTestDatabase } from '../../support/database.js';
import { addMemories, addRoom } from '../../support/memories.js';
import { asked, said, startApp } from '../../support/scene.js';
import {
  codeIn,
  gate,
  gossip,
  hasten,
  isReflection,
  linkUp,
  startScene,
  tablesOf,
  whereIs,
} from './scene.js';

const later = (ms: number) => ({ ...systemClock, now: () => Date.now() + ms });

describeEachDatabase('erasing a person', (open, dialect) => {
  it('has a step for every table that is not declared impersonal', async () => {
    const known = [
      ...ERASURE_STEPS.map(({ table }) => table),
      ...Object.keys({ ...ERASED_WITH, ...NOTHING_PERSONAL }),
    ];
    const unknown = (await tablesOf(new Store(await open()))).filter((table) => !known.includes(table));
    expect(unknown, 'Add each to a list in src/store/erasure/steps.ts').toEqual([]);
  });

  it('leaves a count of tried codes only until the clean-up after its hour', async () => {
    const { app, store, client } = await startScene(dialect);
    const [past, current] = [newId(), newId()];
    await store.links.countGuess(past, Date.now(), HOUR_MS);
    await store.links.countGuess(current, Date.now() + 2 * HOUR_MS, HOUR_MS);
    const house = { ...app.stage.environment, store, clock: later(2 * HOUR_MS) };
    await applyRetention(house, new AbortController().signal);
    expect(await client.linkGuess.findMany()).toMatchObject([{ entityId: current }]);
  });

  it("takes quotes, failures and plugins' records, lets none of it return, and leaves others' words", async () => {
    const { app, telegram, model, store, client, env, ask, person, settled } = await startScene(dialect);
    const { runtime } = app.members[0].engine;
    const [ann, ben] = ['Annabel', 'Benedict'].map(person);
    const entityId = entityIdOf('telegram', ann.user.id);
    const group = telegram.openChat('group');
    const overheard = telegram.say(group, ann.user, 'overheard zq1qz');
    for (let count = 0; count < 60; count++) telegram.say(group, ann.user, `chatter zq1qz ${count}`);
    await ask(group, ann.user, 'asked zq2qz');
    const [answer] = telegram.botMessages(group);
    const quoteBoth = () =>
      [overheard, answer].map((replyTo) => telegram.say(group, ben.user, 'quite so', { replyTo }));
    quoteBoth();
    await settled(64);
    telegram.faults.inject('send', { kind: 'refuse' });
    telegram.say(group, ann.user, 'undelivered zq3qz', { mention: true });
    await expect.poll(() => store.failures.count()).toBe(1);
    model.script = () => '';
    await ann.tell('unanswered zq4qz');
    model.script = gossip;
    const failed = await client.turn.findFirstOrThrow({ where: { state: 'failed' } });
    await store.turns.writeJournal(failed.id as never, 0, { note: 'zq4qz' });
    const data = { note: 'zq5qz' };
    await runtime.createComponent({ entityId, type: 'profile', data });
    await runtime.createRelationship({
      sourceEntityId: runtime.agentId,
      targetEntityId: entityId,
      metadata: data,
    });
    await runtime.createTask({ name: 'remind', entityId, metadata: data });
    await runtime.log({ entityId, type: 'note', body: data });
    await runtime.setCache(`profile:${entityId}`, data);
    await runtime.createMemory(
      { entityId, roomId: newId(), content: { text: 'zq5qz' }, embedding: [1, 2] },
      'notes',
    );
    const { roomId } = await client.memory.findFirstOrThrow({ where: { nativeId: overheard.id } });
    const reminder = {
      payload: { body: { text: 'zq5qz' }, replyTo: overheard.id },
      notBefore: Date.now() + DAY_MS,
    };
    await store.outbox.add(
      [{ id: newId(), roomId: roomId as never, agentId: runtime.agentId, ...reminder }],
      Date.now(),
    );
    const words = ['zq1qz', 'zq2qz', 'zq3qz', 'zq4qz', 'zq5qz', 'Annabel'];

    expect(await ann.tell('/forget')).toContain('/forget confirm');
    expect(await whereIs(store, env, ...words)).toEqual(
      expect.arrayContaining([
        'zq1qz in memories',
        'zq3qz in outbox',
        'zq4qz in journal',
        'Annabel in turns',
        'Annabel in inbox',
      ]),
    );
    expect(await ann.tell('/forget confirm')).toContain('Done');
    await expect.poll(() => whereIs(store, env, ...words)).toEqual([]);
    expect(await store.failures.count()).toBe(0);

    telegram.redeliver(overheard);
    quoteBoth();
    await expect.poll(() => client.memory.count({ where: { text: 'quite so' } })).toBe(4);
    await runtime.log({ entityId, type: 'late', body: data });
    await finishErasures({ ...app.stage.environment, store, clock: later(HOUR_MS) });
    await expect.poll(() => whereIs(store, env, ...words)).toEqual([]);
    expect(await client.erasure.count()).toBe(0);

    expect(await ann.tell('hello again')).toBe('re: hello again');
    expect(await ann.tell('/memory')).toMatch(/Annabel.*Messages of yours: 1\. Chats: 1\./s);
  });

  it('cuts off a turn and a summary that are under way, and spares what is sent afterwards', async () => {
    const { telegram, model, store, env, logs, ask, person, settled } = await startScene(dialect);
    const [ann, ben] = ['Annabel', 'Benedict'].map(person);
    const group = telegram.openChat('group');
    await ask(group, ann.user, 'first zq1qz');
    await hasten(store, 1);
    const held = gate();
    model.script = async (call) => {
      if (isReflection(call) || asked(call).join().includes('zq2qz')) await held.opened;
      if (asked(call).join().includes('zq2qz'))
        return { toolCalls: [{ name: 'REPLY', arguments: { text: 'zq2qz' } }] };
      return gossip(call);
    };
    await ask(group, ben.user, 'hello');
    telegram.say(group, ann.user, 'second zq2qz', { mention: true });
    await expect.poll(() => model.calls.length).toBe(4);
    telegram.say(ann.direct, ann.user, '/forget confirm');
    telegram.say(ann.direct, ann.user, 'a fresh start');
    await expect
      .poll(() => said(telegram, ann.direct))
      .toEqual([expect.stringContaining('Done'), 're: a fresh start']);
    held.open();
    await expect.poll(() => logs.join()).toContain('Dropped notes');
    expect(await ask(group, ben.user, 'still there?')).toBe('re: still there?');
    await settled(6);
    expect(await whereIs(store, env, 'zq1qz', 'zq2qz')).toEqual([]);
    expect(logs.join()).not.toContain('could not answer');
  });

  it('expires overheard messages, then old bookkeeping, and everything if so set', async () => {
    const { app, telegram, store, client, env, ask, person } = await startScene(dialect);
    const ann = person('Ann');
    const group = telegram.openChat('group');
    telegram.say(group, ann.user, 'overheard');
    await ask(group, ann.user, 'asked');
    await ann.tell('/help');
    await expect.poll(() => client.outboxPart.count({ where: { state: 'sent' } })).toBe(2);
    const after = async (days: number) => {
      await applyRetention(
        { ...app.stage.environment, store, clock: later(days * DAY_MS) },
        new AbortController().signal,
      );
      return Promise.all([
        client.memory.count(),
        client.inboxEvent.count(),
        client.outboxPart.count(),
        client.turn.count(),
      ]);
    };
    expect(await after(29)).toEqual([3, 3, 2, 1]);
    expect(await after(89)).toEqual([3, 2, 1, 0]);
    expect(await client.spend.count()).toBeGreaterThan(0);
    expect(await after(91)).toEqual([2, 1, 1, 0]);
    await after(92);
    expect(await client.spend.count()).toBe(0);
    const scopes = await client.spendTotal.findMany({ distinct: ['scope'], select: { scope: true } });
    expect(scopes).toEqual([{ scope: 'all' }]);
    expect(await whereIs(store, env, 'overheard')).toEqual([]);
    await app.stop();
    const next = await startApp({ ...env, TROUPE_KEEP_MESSAGES_DAYS: '365' }, { clock: later(366 * DAY_MS) });
    await expect
      .poll(async () => (await next.client.memory.count()) + (await next.client.inboxEvent.count()))
      .toBe(0);
  });
});

it('leaves in the SQLite file no copy of a row that had moved between pages', async () => {
  const env = { TROUPE_DATA_DIR: freshDataDir() };
  const store = new Store(await openTestDatabase({ dataDir: env.TROUPE_DATA_DIR }));
  const rows = fc.sample(fc.tuple(fc.nat(3), fc.nat(300)), { seed: 1, numRuns: 4000, unbiased: true });
  await addMemories(
    store,
    (await addRoom(store)).id,
    rows.map(([who, length]) => `zq${who}qz${'w'.repeat(length)}`),
  );
  const words = ['zq0qz', 'zq1qz', 'zq2qz'];
  for (const word of words)
    await store.database.client.memory.deleteMany({ where: { text: { startsWith: word } } });
  await store.emptyLog();
  expect(await whereIs(store, env, ...words)).not.toEqual([]);
  await store.scrub();
  expect(await whereIs(store, env, ...words)).toEqual([]);
});

describe('troupe forget', () => {
  it('erases beside a running gateway, only with --yes, and keeps a block that can be lifted', async () => {
    const { telegram, store, env, ask, person } = await startScene('sqlite');
    const ann = person('Annabel');
    const mona = telegram.addUser('Mona', { moderator: true });
    const group = telegram.openChat('group');
    await ann.tell('zq1qz');
    await ask(group, mona, `/block ${ann.user.id}`);
    const run = (...args: string[]) => runCli(['forget', ...args], { TROUPE_DATA_DIR: env.TROUPE_DATA_DIR });
    const [look, unknown] = await Promise.all([
      run(`telegram:${ann.user.id}`),
      run('telegram:Annabel', '--yes'),
    ]);
    expect(look).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Messages: 1.*Nothing was erased/s),
    });
    expect(unknown).toMatchObject({ code: 1, stderr: expect.stringContaining('not a name') });
    expect(await store.database.client.memory.count()).toBe(2);
    expect(await run(`telegram:${ann.user.id}`, '--yes')).toMatchObject({ code: 0 });
    expect(await whereIs(store, env, 'zq1qz', 'Annabel')).toEqual([]);
    expect(await ask(group, mona, `/unblock ${ann.user.id}`)).toBe('Unblocked.');
  });
});

describe('/memory and /link', () => {
  it('answer only in a direct chat', async () => {
    const { telegram, store, client, ask, person } = await startScene('sqlite');
    const [ann, ben] = ['Ann', 'Ben'].map(person);
    await ann.tell('zq1qz');
    await hasten(store, 1);
    await ann.tell('more');
    await expect.poll(() => client.memory.count({ where: { kind: 'summaries' } })).toBe(1);
    const group = telegram.openChat('group');
    expect(await ask(group, ann.user, '/memory')).toBe('That is private. Send me /memory in a direct chat.');
    expect(await ask(group, ann.user, '/link')).toBe('Send me /link in a direct chat.');
    expect(await ann.tell('/memory')).toMatch(/Messages of yours: 2.*Facts.*zq1qz.*Summaries.*zq1qz/s);
    expect(await ben.tell('/memory')).not.toContain('zq1qz');
  });

  it('link by a code that works once, expires and needs both sides; and unlink', async () => {
    let aheadMs = 0;
    const clock = { ...systemClock, now: () => Date.now() + aheadMs };
    const { telegram, model, client, person } = await startScene('sqlite', { clock });
    const [ann, work] = ['Ann', 'Work'].map(person);
    const stale = codeIn(await ann.tell('/link'));
    expect(await ann.tell(`/link ${stale}`)).toContain('wrong, used or expired');
    aheadMs = 11 * 60_000;
    expect(await work.tell(`/link ${stale}`)).toContain('wrong, used or expired');
    const code = codeIn(await ann.tell('/link'));
    expect(await ann.tell('/link confirm')).toContain('No link is waiting');
    expect(await work.tell(`/link ${code.toLowerCase()}`)).toContain(`telegram:${ann.user.id}`);
    await expect.poll(() => said(telegram, ann.direct).at(-1)).toContain(`telegram:${work.user.id}`);
    expect(await person('Late').tell(`/link ${code}`)).toContain('wrong, used or expired');
    await work.tell('/link confirm');
    expect(await work.tell('/link confirm')).toContain('other account');
    await ann.tell('/link undo');
    expect(await ann.tell('/link confirm')).toContain('No link is waiting');
    expect(await client.personLink.count()).toBe(0);

    await linkUp(telegram, ann, work);
    await ann.tell('my locker is zq1qz');
    await work.tell('which locker?');
    expect(model.calls.at(-1)?.text).toContain('zq1qz');
    await ann.tell('/link undo');
    await work.tell('which locker?');
    expect(model.calls.at(-1)?.text).not.toContain('zq1qz');
  });
});
