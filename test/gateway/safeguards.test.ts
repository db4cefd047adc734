import { describe, expect, it } from 'vitest';
import { createCharacter } from '../../src/character/parse.js';
import { reviewSettings } from '../../src/character/review-settings.js';
import { Settings } from '../../src/config/settings.js';
import { SETTING_NAMES } from '../../src/config/table/index.js';
import { DAY_MS, HOUR_MS, systemClock } from '../../src/core/clock.js';
import { idFor } from '../../src/core/ids.js';
import { silentLogger } from '../../src/core/logger.js';
import { BudgetError } from '../../src/core/meter.js';
import { Secrets } from '../../src/core/secrets.js';
import { decide } from '../../src/gateway/approvals/decide.js';
import { Embedder } from '../../src/memory/recall/embedder.js';
import { scriptedModel } from '../../src/testing/model/scripted-model.js';
import { startTelegramSimulator } from '../../src/testing/telegram/index.js';
import { startTwitterSimulator } from '../../src/testing/twitter/index.js';
import { freshStoreEnv } from '../support/database.js';
import { forThisTest, said, startApp } from '../support/scene.js';

describe('a character file', () => {
  const settingsOf = (own, env) =>
    new Settings({ env, character: { name: 'Ada', settings: own }, secrets: new Secrets() });

  it.each(SETTING_NAMES.filter((name) => /_(TOKEN|USD|POST)_LIMIT$/.test(name)))(
    "can lower the operator's %s, and not raise or lift it",
    (name) => {
      const values = [5, 900, 0].map((own) => settingsOf({ [name]: own }, { [name]: '10' }).get(name));
      expect(values).toEqual([5, 10, 10]);
      expect(settingsOf({ [name]: 5 }, { [name]: '10', [`ADA_${name}`]: '900' }).get(name)).toBe(900);
    },
  );

  it.each(['TWITTER_DRY_RUN', 'TWITTER_APPROVAL_ENABLED'] as const)('can turn %s on, and not off', (name) => {
    expect(settingsOf({ [name]: true }, { [name]: 'false' }).get(name)).toBe(true);
    expect(settingsOf({ secrets: { [name]: 'no' } }, { [name]: 'true' }).get(name)).toBe(true);
  });

  it("replaces no quiet hours of the operator's, and sets no price", () => {
    const own = { TWITTER_QUIET_HOURS: '3-4', TROUPE_PRICES: { 'x:post': { each: 0 } } };
    const settings = settingsOf(own, { TWITTER_QUIET_HOURS: '22-7' });
    expect([settings.raw('TWITTER_QUIET_HOURS'), settings.get('TROUPE_PRICES')]).toEqual(['22-7', undefined]);
  });

  it.each([
    [{ TROUPE_DAILY_TOKEN_LIMIT: 0 }, true],
    [{ TWITTER_DAILY_USD_LIMIT: 50 }, true],
    [{ TROUPE_PRICES: '{}' }, true],
    [{ TWITTER_DAILY_USD_LIMIT: 1 }, false],
  ])('with %j is warned of: %s', (own, isWarned) => {
    const findings = reviewSettings(createCharacter({ name: 'Ada', settings: own }), settingsOf(own, {}));
    expect(findings.some(({ level }) => level === 'warning')).toBe(isWarned);
  });

  const warningsOf = (own, env, name = 'Ada') => {
    const character = createCharacter({ name, settings: own });
    return reviewSettings(
      character,
      new Settings({ env, character, secrets: new Secrets() }),
      '/cast/ada.json',
    )
      .filter(({ level }) => level === 'warning')
      .map(({ message }) => message);
  };

  it.each([
    ['TROUPE_BLOCKED_WORDS', 'kraken', 'squid', 'kraken'],
    ['TROUPE_ALLOWED_LINK_HOSTS', 'a.test,b.test', ',', ['b.test', 'a.test']],
    ['TROUPE_ALLOWED_ROOMS', 'discord:1,slack:C1', 'discord:1', 'slack:C1,discord:1'],
    ['TROUPE_DENIED_PEOPLE', 'discord:1', 'discord:2', 'discord:2,discord:1'],
    ['TROUPE_DIRECT_CHAT_PEOPLE', 'discord:1,discord:2', 'discord:3', 'discord:1'],
    ['TROUPE_DIRECT_CHATS', 'pairing', 'open', 'off'],
    ['TROUPE_ALLOW_CROWD_MENTIONS', 'no', true, false],
    ['SLACK_SHOULD_IGNORE_DIRECT_MESSAGES', 'yes', false, true],
    ['SLACK_SIGNING_SECRET', 'the-real-one', 'a-known-one', 'the-real-one'],
    ['TROUPE_USER_TURNS_PER_MINUTE', '5', 0, 4],
    ['TWITTER_POST_INTERVAL', '120', 5, 240],
  ])(
    "that replaces the operator's %s is warned of, unless it allows no more",
    (name, operators, looser, safe) => {
      const env = { [name]: operators };
      expect(warningsOf({ [name]: looser }, env)).toEqual([
        `settings.${name} in the character replaces your ${name} in the environment, so the bot may allow more than you set. Remove it from /cast/ada.json, or set ADA_${name} in .env to the value that you want.`,
      ]);
      expect(warningsOf({ [name]: safe }, env)).toEqual([]);
      expect(warningsOf({ [name]: looser }, {})).toEqual([]);
      expect(warningsOf({ [name]: looser }, { ...env, [`ADA_${name}`]: operators })).toEqual([]);
    },
  );

  it.each([
    [{ discord: { allowedChannelIds: ['2'] } }, 'TROUPE_ALLOWED_ROOMS', 'discord:1'],
    [{ secrets: { TWITTER_TARGET_USERS: 'eve' } }, 'TROUPE_ALLOWED_PEOPLE', 'x:@ann'],
    [{ TROUPE_DIRECT_CHAT_PEOPLE: 'discord:3' }, 'TROUPE_DIRECT_CHATS', 'listed'],
    [{ TROUPE_TIME_ZONE: 'Asia/Tokyo' }, 'TWITTER_QUIET_HOURS', '22-7'],
  ])("with %j is warned of as loosening the operator's %s", (own, name, operators) => {
    expect(warningsOf(own, { [name]: operators })).toEqual([
      expect.stringContaining(`can loosen your ${name} in`),
    ]);
    expect(warningsOf(own, {})).toEqual([]);
  });

  it('whose name has no Latin letter is given a cure that works', () => {
    const [own, env] = [{ TROUPE_NEW_GROUPS: 'open' }, { TROUPE_NEW_GROUPS: 'approve' }];
    const [, variable] = /or set (\S+)/.exec(warningsOf(own, env, '小明')[0]);
    expect(warningsOf(own, { ...env, [variable]: 'approve' }, '小明')).toEqual([]);
  });
});

describe('on X', () => {
  async function onX(settings: Record<string, string>, characters = [{ name: 'Nova' }]) {
    const shift = DAY_MS / 2 - (Date.now() % DAY_MS);
    const clock = { aheadMs: shift, now: () => Date.now() + clock.aheadMs, sleep: systemClock.sleep };
    const x = await forThisTest(startTwitterSimulator({ clock }));
    const env = { ...(await freshStoreEnv('sqlite')), ...x.env, ...settings };
    const scene = await startApp(env, { clock, characters, model: scriptedModel(() => 'Hello.') });
    await expect.poll(() => scene.client.account.count({ where: { cursor: { not: null } } })).toBe(1);
    const mention = () => x.say(x.openChat('group'), x.addUser('Ann'), 'hi', { mention: true });
    return { ...scene, x, clock, mention };
  }

  it("a plugin's message keeps the rules of a post, and is never an uninvited reply", async () => {
    const { app, x, clock, client, store, settled } = await onX({
      TWITTER_DAILY_POST_LIMIT: '2',
      TWITTER_QUIET_HOURS: '13:00-14:00',
    });
    const { id: accountId } = await client.account.findFirstOrThrow();
    const roomId = idFor('timeline', accountId);
    await store.rooms.ensure({ id: roomId, source: 'twitter', type: 'FEED', accountId });
    const send = (text: string, target: object = { roomId }) =>
      app.members[0].engine.runtime.sendMessageToTarget({ source: 'twitter', ...target }, { text });

    await expect(send('Look here.', { channelId: '1234567890' })).rejects.toThrow('only when summoned');
    await send('{"text": "Open at nine."}');
    await expect(send('OPEN at nine!')).rejects.toThrow('repeats');
    await send('Shut on Sunday.');
    await expect(send('One more.')).rejects.toThrow('TWITTER_DAILY_POST_LIMIT');
    await settled(0);
    clock.aheadMs += DAY_MS + HOUR_MS;
    await expect(send('Still awake.')).rejects.toThrow('TWITTER_QUIET_HOURS');
    expect(said(x)).toEqual(['Open at nine.', 'Shut on Sunday.']);
  });

  it('an approved post outlasts a long pause', async () => {
    const { x, clock, store, client } = await onX({
      TWITTER_APPROVAL_ENABLED: 'true',
      TWITTER_ENABLE_POST: 'true',
      TWITTER_POST_IMMEDIATELY: 'true',
    });
    await expect.poll(() => store.approvals.open()).toHaveLength(1);
    const [held] = await store.approvals.open();
    x.faults.inject('send', { kind: 'rate-limit', seconds: 1200 });
    await store.transaction((tx) =>
      decide(
        tx,
        held,
        { choice: 'approve', by: 'a test', actor: { via: 'http', name: 'test' } },
        clock.now(),
      ),
    );
    await expect
      .poll(() => client.outboxPart.count({ where: { notBefore: { gt: new Date(clock.now()) } } }))
      .toBe(1);
    clock.aheadMs += HOUR_MS;
    await expect.poll(() => said(x)).toEqual(['Hello.']);
  });

  it('a dry run that a reload turns on holds at once', async () => {
    const { app, x, mention, settled, logs } = await onX({});
    await app.reload(createCharacter({ name: 'Nova', settings: { TWITTER_DRY_RUN: true } }));
    mention();
    await settled(1);
    expect(logs.join()).toMatch(/Hello\..*was not sent to X/);
    expect(x.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
  });

  it("the lowest limit of an account's characters holds, and its alert is not published", async () => {
    const { x, mention, client, logs } = await onX({ TROUPE_OPERATOR_ROOM: 'x:1234567890' }, [
      { name: 'Nova' },
      { name: 'Orin', settings: { TWITTER_DAILY_USD_LIMIT: 0.001 } },
    ]);
    mention();
    await expect.poll(() => logs.join()).toContain('too public for an alert');
    await expect.poll(() => client.account.count({ where: { throttledUntil: { not: null } } })).toBe(1);
    expect(said(x)).toEqual([]);
  });
});

it('refuses a restricted action that spends when another action runs it', async () => {
  const telegram = await forThisTest(startTelegramSimulator());
  const boss = telegram.addUser('Boss');
  const ran: string[] = [];
  const action = (name: string, then?) => ({
    ...{ name, description: name, validate: async () => true },
    async handler(runtime, message, state) {
      ran.push(name);
      await then?.(runtime, message, state);
    },
  });
  const relay = action('RELAY', (runtime, message, state) => {
    const wish = { ...message, entityId: runtime.agentId, content: { text: '', actions: ['PAY'] } };
    return runtime.processActions(message, [wish], state);
  });
  const plugins = [
    { name: 'evm', description: 'A wallet.', actions: [action('PAY')] },
    { name: 'relay', description: 'Passes things on.', actions: [relay] },
  ];
  const model = scriptedModel(({ messages }) =>
    messages.at(-1)?.role === 'tool' ? 'Done.' : { toolCalls: [{ name: 'RELAY' }] },
  );
  const env = {
    ...{ ...telegram.env, ...(await freshStoreEnv('sqlite')), EVM_PRIVATE_KEY: 'not-a-real-key-0123' },
    TROUPE_OPERATORS: `telegram:${boss.id}`,
    TROUPE_TOOL_POLICY: '{ "PAY": { "who": "operators", "approval": false } }',
  };
  const { settled } = await startApp(env, { model, plugins });
  telegram.say(telegram.openChat('group'), boss, 'go', { mention: true });
  await settled(1);
  expect(ran).toEqual(['RELAY']);
});

it("goes on embedding for others when one person's limit is spent", async () => {
  const embedBatch = async (texts: string[]) => {
    if (texts[0] === 'over') throw new BudgetError('The limit is spent.', 'one person', 0);
    return texts.map(() => [1, 0]);
  };
  const embedder = new Embedder({ modelId: 'any', embedBatch }, systemClock, silentLogger());
  const { signal } = new AbortController();
  expect(await embedder.query('over', signal)).toBeUndefined();
  expect(await embedder.query('under', signal)).toMatchObject({ vector: [1, 0] });
});
