import { describe, expect, it } from 'vitest';
import type { CharacterInput } from '../../../src/character/schema.js';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../src/core/clock.js';
import { decide } from '../../../src/gateway/approvals/decide.js';
import type { Details, Held } from '../../../src/gateway/approvals/held.js';
import { consentIn } from '../../../src/gateway/inbound/opt-out.js';
import { isNearRepeat } from '../../../src/gateway/schedules/repeats.js';
import { PostRepository } from '../../../src/store/posts.js';
import { startModelSimulator } from '../../../src/testing/model/index.js';
import type { Script } from '../../../src/testing/model/script.js';
import { scriptedModel } from '../../../src/testing/model/scripted-model.js';
import { startTelegramSimulator } from '../../../src/testing/telegram/index.js';
import { startTwitterSimulator } from '../../../src/testing/twitter/index.js';
import { ADMIN_TOKEN, adminOf } from '../../support/api.js';
import { runCli } from '../../support/cli.js';
import { describeOnPostgres, freshStoreEnv } from '../../support/database.js';
import { asked, forThisTest, said, startApp } from '../../support/scene.js';
import { JumpingClock, live, planned, sentence } from './rig.js';

type Env = Record<string, string>;

async function stage(settings: Env = {}, drafts: string[] = [], dialect: 'sqlite' | 'postgresql' = 'sqlite') {
  // New York's clocks go back on the fourth day.
  const clock = new JumpingClock('2027-11-04T16:00Z');
  const x = await forThisTest(startTwitterSimulator({ clock }));
  const model = scriptedModel((): string => drafts.shift() ?? sentence(model.calls.length));
  const defaults = { TWITTER_ENABLE_POST: 'true', TWITTER_ENABLE_REPLIES: 'false' };
  const env = { ...(await freshStoreEnv(dialect)), ...x.env, ...defaults, ...settings };
  const start = (more: Env = {}, characters?: CharacterInput[]) =>
    startApp({ ...env, ...more }, { clock, model, characters });
  const writes = () => x.requests.filter(({ method }) => method !== 'GET');
  return { clock, x, model, env, start, writes };
}

async function simulateWeek(dialect: 'sqlite' | 'postgresql', nodeCount: number) {
  const { clock, x, model, start, writes } = await stage(
    {
      TWITTER_POST_INTERVAL_MIN: '120',
      TWITTER_POST_INTERVAL_MAX: '180',
      TWITTER_DAILY_POST_LIMIT: '4',
      TWITTER_QUIET_HOURS: '22:00-07:00',
      TROUPE_TIME_ZONE: 'America/New_York',
      TWITTER_POST_IMMEDIATELY: 'true',
    },
    [],
    dialect,
  );
  model.script = () => {
    const count = model.calls.length;
    if (count % 5 === 0) return `Again: ${said(x)[0]?.toUpperCase()}`;
    if (count % 7 === 0) return '{"text": "Broken';
    return `\`\`\`json\n{"text": "${sentence(count)}${count % 3 === 0 ? ' $AAA or $BBB' : ''}"}\n\`\`\``;
  };
  x.faults.inject('send', { kind: 'swallow' }, { after: 3 });
  x.faults.inject('send', { kind: 'rate-limit', seconds: 5 * 3600 }, { after: 5 });
  x.faults.inject('send', { kind: 'server-error' }, { after: 4 });
  const characters = [{ name: 'Nova' }, { name: 'Orin' }];
  const nodes = [];
  while (nodes.length < nodeCount) nodes.push(await start({}, characters));
  await planned(nodes[0]);
  for (let day = 0; day < 7; day++) {
    await live(nodes[0], clock, DAY_MS);
    if (day % 2 === 0) continue;
    await nodes.shift()?.app.stop();
    nodes.push(await start({}, characters));
  }

  const posts = x.botMessages();
  const times = posts.map(({ at }) => at);
  const hourOf = (at: number) =>
    Number(new Date(at).toLocaleString('en-GB', { timeZone: 'America/New_York', hour: 'numeric' }));
  expect(posts.length).toBeGreaterThanOrEqual(20);
  expect(times.filter((at, index) => at - (times[index - 1] ?? 0) < 120 * MINUTE_MS)).toEqual([]);
  expect(times.filter((at, index) => at - (times[index - 4] ?? 0) < DAY_MS)).toEqual([]);
  expect(times.map(hourOf).filter((hour) => hour >= 22 || hour < 7)).toEqual([]);
  expect(said(x).filter((text) => !/^([\da-f]{8}[ .]){5}( \$AAA or BBB)?$/.test(text))).toEqual([]);
  expect(new Set(said(x).map((text) => text.slice(0, 8))).size).toBe(posts.length);
  // Only the rate limit and the server error turned a write down.
  expect(writes()).toHaveLength(posts.length + 2);
  expect(new Set(model.calls.map(({ system }) => system.split('\n')[0]))).toEqual(
    new Set(['You are Nova.', 'You are Orin.']),
  );
}

const WEEK = 'keeps every gap, cap and quiet hour for a week with restarts, and repeats nothing';
it(WEEK, () => simulateWeek('sqlite', 1));
describeOnPostgres('two nodes', () => it(WEEK, () => simulateWeek('postgresql', 2)));

describe('a scheduled post', () => {
  it('is unwrapped, fitted and new, and a refusal does not end the schedule', async () => {
    const first = `${'The lamp turns all night long above the bay. '.repeat(6)}`.trim();
    const long = `${first} And so the very last boat comes home too.`;
    const { clock, x, model, start } = await stage({}, [
      'Sure: {"user":"Nova","text":"Rain today.\\nBring a coat.',
      'Sure: {"user":"Nova","text":"Rain today.\\nBring a coat."}',
      ...[long, long],
      ...['Rain today.\nBring a coat.', 'Rain today, so bring a coat!', 'Fog by the pier at six.'],
      'This one is refused.',
      'Gulls again.',
    ]);
    x.postAsBot('Fog by the pier at six.');
    const character = {
      name: 'Nova',
      topics: ['tides'],
      style: { post: ['no hashtags'] },
      postExamples: ['Low water at noon.'],
      knowledge: ['Spring tides follow the new moon.'],
      templates: { postCreation: 'Muse on {{topic}}.' },
    };
    const node = await start({}, [character]);
    await planned(node);
    x.faults.inject('send', { kind: 'refuse' }, { after: 2 });
    await live(node, clock, 10 * HOUR_MS);
    expect(said(x).slice(1)).toEqual(['Rain today.\nBring a coat.', first, 'Gulls again.']);
    expect(node.logs.join()).toMatch(/Skipped a post.*nearly repeats.*X refused/s);
    for (const part of ['no hashtags', 'Low water', 'Spring tides follow', 'Muse on tides.', '<post>Fog by'])
      expect(model.calls[0].text).toContain(part);
  });

  it.each(['false', 'true'])('keeps its time through restarts when posting at once is %s', async (atOnce) => {
    const gaps = { TWITTER_POST_INTERVAL_MIN: '90', TWITTER_POST_INTERVAL_MAX: '180' };
    const { clock, x, start } = await stage({ ...gaps, TWITTER_POST_IMMEDIATELY: atOnce });
    x.postAsBot('By hand.');
    clock.jumpTo(clock.now() + 10 * MINUTE_MS);
    let node = await start();
    await planned(node);
    for (let restart = 0; restart < 3; restart++) {
      await node.app.stop();
      node = await start();
    }
    await live(node, clock, 80 * MINUTE_MS - 1);
    expect(said(x)).toHaveLength(1);
    await live(node, clock, 90 * MINUTE_MS);
    expect(said(x)).toHaveLength(2);
  });

  it("waits for the end of X's 24-hour limit, and is neither sent stale nor made up", async () => {
    const { clock, x, model, start } = await stage({ TWITTER_POST_IMMEDIATELY: 'true' }, ['Held up.']);
    const reset = clock.now() + 6 * HOUR_MS;
    const headers = {
      'x-rate-limit-remaining': '99',
      'x-user-limit-24hour-remaining': '0',
      'x-user-limit-24hour-reset': String(reset / 1000),
    };
    x.faults.inject('send', { kind: 'respond', status: 429, body: { title: 'Too Many Requests' }, headers });
    const node = await start();
    await planned(node);
    await live(node, clock, 6 * HOUR_MS - 1);
    expect([said(x), model.calls.length]).toEqual([[], 1]);
    await live(node, clock, 3 * HOUR_MS);
    expect(said(x)).not.toContain('Held up.');
    expect(x.botMessages().map(({ at }) => at - reset)).toSatisfy((gaps: number[]) =>
      ['0,7200000', '7200000'].includes(gaps.join()),
    );
  });

  it("is not written while the day's money for X is spent", async () => {
    const { clock, x, model, start } = await stage({ TWITTER_DAILY_USD_LIMIT: '0.01' });
    const node = await start();
    await planned(node);
    await live(node, clock, 8 * HOUR_MS - 1);
    expect([said(x).length, model.calls.length]).toEqual([1, 1]);
    await live(node, clock, HOUR_MS);
    expect([said(x).length, model.calls.length]).toEqual([2, 2]);
  });

  it('is dropped rather than sent in quiet hours once credit is back', async () => {
    const { clock, x, start } = await stage({ TWITTER_POST_INTERVAL: '57', TWITTER_QUIET_HOURS: '17-18' }, [
      'Late.',
    ]);
    const node = await start();
    await planned(node);
    x.setOutOfCredit(true);
    await live(node, clock, 58 * MINUTE_MS);
    x.setOutOfCredit(false);
    await live(node, clock, 62 * MINUTE_MS);
    expect(x.botMessages().map(({ text, at }) => [text, at])).toEqual([[sentence(2), clock.now()]]);
  });

  it('becomes a thread with a picture, which goes on after a restart and quiet hours', async () => {
    const { clock, x, env } = await stage({
      TWITTER_POST_IMMEDIATELY: 'true',
      TWITTER_MAX_THREAD_POSTS: '3',
      TWITTER_POST_IMAGE_CHANCE: '1',
      TWITTER_QUIET_HOURS: '16:30-18',
    });
    const script: Script = () => 'First light.\n---\nThen wind.\n---\nNow calm.\n---\nOne too many.';
    const models = await forThisTest(startModelSimulator({ script }));
    x.faults.inject('send', { kind: 'hang' }, { after: 1 });
    const before = await startApp({ ...env, ...models.env, TROUPE_SHUTDOWN_SECONDS: '0' }, { clock });
    await expect.poll(() => x.requests.filter(({ path }) => path === '/2/tweets')).toHaveLength(2);
    await before.app.stop();
    clock.jumpTo(clock.now() + HOUR_MS);
    await live(await startApp({ ...env, ...models.env }, { clock }), clock, HOUR_MS);
    const posts = x.botMessages();
    expect(posts[1].at).toBe(clock.now());
    expect(posts.map(({ text, replyToId, files }) => [text, replyToId, files.length])).toEqual([
      ['First light.', undefined, 1],
      ['Then wind.', posts[0].id, 0],
      ['Now calm.', posts[1].id, 0],
    ]);
  });

  it('is only a draft in a dry run, and counts for nothing afterwards', async () => {
    const settings = { TWITTER_POST_IMMEDIATELY: 'true', TWITTER_DAILY_POST_LIMIT: '1' };
    const { clock, x, model, env, start, writes } = await stage(settings);
    const wishes = [{ name: 'LIKE_TWEET' }, { name: 'RETWEET' }];
    model.script = ({ tools, messages }) => {
      if (tools.length === 0) return 'Calm seas.';
      return messages.at(-1)?.role === 'tool' ? 'Hello, Ann.' : { toolCalls: wishes };
    };
    const dry = await start({ TWITTER_ENABLE_REPLIES: 'true' }, [
      { name: 'Nova', settings: { TWITTER_DRY_RUN: true } },
    ]);
    const drafts = () => new PostRepository(dry.store.session).drafts(5);
    await expect.poll(drafts).toMatchObject([{ texts: ['Calm seas.'] }]);
    clock.jumpTo(clock.now() + 500);
    x.say(x.openChat('group'), x.addUser('Ann'), 'like this', { mention: true });
    clock.jumpTo(clock.now() + 1000);
    await dry.settled(1);
    expect(dry.logs.join()).toContain('Hello, Ann.');
    expect(writes()).toEqual([]);
    expect((await runCli(['approvals'], env)).stdout).toMatch(/draft of a dry run.*text: "Calm seas\."/s);
    await dry.app.stop();
    await start();
    await expect.poll(() => said(x)).toEqual(['Calm seas.']);
  });
});

describe('approved posts', () => {
  /** Three posts wait for approval at 19:00, and no more are written. */
  async function backlog(quietHours: string, afterwards: Env = {}, dialect?: 'sqlite' | 'postgresql') {
    const scene = await stage(
      {
        TWITTER_APPROVAL_ENABLED: 'true',
        TWITTER_POST_INTERVAL: '60',
        TWITTER_QUIET_HOURS: quietHours,
        TROUPE_ADMIN_TOKEN: ADMIN_TOKEN,
      },
      [],
      dialect,
    );
    const { clock, x, start } = scene;
    const writer = await start();
    await planned(writer);
    await live(writer, clock, 3 * HOUR_MS);
    await writer.app.stop();
    const node = await start({ TWITTER_ENABLE_POST: 'false', ...afterwards });
    await node.client.schedule.deleteMany();
    const waiting = await node.store.approvals.open<Details>();
    const decideOn = (held: Held, choice: 'approve' | 'reject') =>
      node.store.transaction((tx) =>
        decide(tx, held, { choice, by: 'a test', actor: { via: 'http', name: 'test' } }, clock.now()),
      );
    const approve = async (index: number) => {
      await decideOn(waiting[index], 'approve');
      await live(node, clock, 0);
    };
    const published = () => x.botMessages().map(({ text, at }) => [text, new Date(at).getUTCHours()]);
    return { ...scene, node, waiting, decideOn, approve, published };
  }

  it('go in the order of approval, a gap apart and outside quiet hours, and say when', async () => {
    const { clock, env, node, approve, published } = await backlog('20:30-23');
    for (const index of [1, 2, 0]) await approve(index);
    expect(published()).toEqual([[sentence(2), 19]]);
    await expect.poll(() => node.logs.join()).toMatch(/goes out at \S+ 20:00 UTC.*at \S+ 23:00 UTC.*QUIET/s);
    expect((await runCli(['approvals'], env)).stdout).toMatch(/20:00 UTC.*23:00 UTC/s);
    await live(node, clock, 5 * HOUR_MS);
    expect(published()).toEqual([
      [sentence(2), 19],
      [sentence(3), 20],
      [sentence(1), 23],
    ]);
  });

  it('are listed while they wait, and can be taken back, even after a request would have expired', async () => {
    const { clock, env, node, waiting, approve, published } = await backlog('3-4', {
      TWITTER_DAILY_POST_LIMIT: '1',
    });
    const [first, second, third] = waiting.map(({ code }) => code);
    for (const index of [0, 1, 2]) await approve(index);
    const { call, attempt } = adminOf(node.app);
    const listed = async () => (await call('GET /api/approvals')).items;
    const reject = (code: string) =>
      attempt('POST /api/approvals/:code', { params: { code }, body: { choice: 'reject' } });
    expect(await listed()).toMatchObject([
      { code: second, state: 'approved', notBefore: Date.parse('2027-11-05T19:00Z'), texts: [sentence(2)] },
      { code: third, state: 'approved' },
    ]);
    expect(await runCli(['approvals', 'reject', second], env)).toMatchObject({ code: 0 });
    await live(node, clock, DAY_MS + 30 * MINUTE_MS);
    expect(await listed()).toMatchObject([{ code: third }]);
    expect(await reject(third)).toMatchObject({
      status: 200,
      text: expect.stringContaining('is taken back'),
    });
    expect(await reject(first)).toMatchObject({
      code: 'NOT_DECIDED',
      text: expect.stringContaining('no longer'),
    });
    await live(node, clock, 2 * DAY_MS);
    expect(await listed()).toEqual([]);
    expect(published()).toEqual([[sentence(1), 19]]);
    const rejections = (await call('GET /api/audit')).items.filter(
      ({ action }) => action === 'approval.reject',
    );
    expect(Object.fromEntries(rejections.map(({ target, outcome }) => [target, outcome]))).toEqual({
      [first]: 'refused',
      [second]: 'done',
      [third]: 'done',
    });
  });

  async function raceRejections(dialect: 'sqlite' | 'postgresql') {
    const { clock, x, node, waiting, decideOn, approve } = await backlog('3-4', {}, dialect);
    for (const index of [0, 1, 2]) await approve(index);
    const asRead = await node.store.approvals.approvedPosts<Details>();
    expect(asRead.map(({ id }) => id)).toEqual([waiting[1].id, waiting[2].id]);
    await live(node, clock, HOUR_MS);
    expect(await decideOn(asRead[0], 'reject')).toEqual({
      isTaken: false,
      answer: expect.stringContaining('can no longer be taken back'),
    });
    clock.jumpTo(clock.now() + HOUR_MS);
    const { isTaken } = await decideOn(asRead[1], 'reject');
    await live(node, clock, 2 * HOUR_MS);
    expect(said(x)).toEqual((isTaken ? [1, 2] : [1, 2, 3]).map(sentence));
  }

  const RACE = 'are taken back or sent, never both, when a rejection meets their release';
  it(RACE, () => raceRejections('sqlite'));
  describeOnPostgres('on a shared database', () => it(RACE, () => raceRejections('postgresql')));

  it('wait for the end of quiet hours into which X has held them up', async () => {
    const { clock, x, node, approve, published } = await backlog('19:30-23');
    x.faults.inject('send', { kind: 'rate-limit', seconds: 3600 });
    for (const index of [0, 1]) await approve(index);
    await live(node, clock, 6 * HOUR_MS);
    expect(published()).toEqual([
      [sentence(1), 23],
      [sentence(2), 0],
    ]);
  });
});

describe('people on X', () => {
  async function listening() {
    const scene = await stage({ TWITTER_ENABLE_POST: 'false', TWITTER_ENABLE_REPLIES: 'true' });
    const { clock, x } = scene;
    clock.jumpTo(clock.now() + 1);
    const hear = async (
      node: Awaited<ReturnType<typeof scene.start>>,
      user: Parameters<typeof x.say>[1],
      text: string,
    ) => {
      clock.jumpTo(clock.now() + 1);
      const { id } = x.say(x.openChat('group'), user, text, { mention: true });
      await expect
        .poll(
          async () => {
            const cursor = (await node.client.account.findFirst())?.cursor;
            if (cursor !== id) clock.jumpTo(clock.now() + 50);
            return cursor;
          },
          { interval: 5 },
        )
        .toBe(id);
      await expect.poll(() => node.client.inboxEvent.count({ where: { state: 'pending' } })).toBe(0);
    };
    return { ...scene, hear };
  }

  it('get no reply once they ask for none, not even one that was waiting, until they ask again', async () => {
    const { clock, x, model, start, hear } = await listening();
    const ann = x.addUser('Ann');
    let node = await start();
    x.faults.inject('send', { kind: 'rate-limit', seconds: 600 });
    await hear(node, ann, 'hello');
    await hear(node, ann, 'Please stop replying to me.');
    await live(node, clock, 11 * MINUTE_MS);
    await node.app.stop();
    node = await start();
    await hear(node, ann, 'anyone there?');
    expect([said(x), model.calls.length]).toEqual([[], 1]);
    await hear(node, ann, 'start');
    await expect.poll(() => said(x)).toHaveLength(1);
  });

  it.each([
    ...[
      'STOP',
      '@nova_bot stop please',
      'Nova, stop.',
      '/stop',
      'opt-out',
      'ugh, leave me alone',
      'don’t ever tag me',
      'can you stop replying?',
    ].map((text) => [text, 'stop']),
    ...[
      "I can't stop laughing",
      'where is the bus stop',
      "don't stop replying to me",
      'why do you never reply to me',
      'start with tides',
    ].map((text) => [text, undefined]),
  ])('who write %j ask for %s', (text, consent) => {
    expect(consentIn(String(text), ['Nova'])).toBe(consent);
  });
});

it('posts on request only for an operator, within the guards and the cap', async () => {
  const { x, model, start } = await stage({ TWITTER_ENABLE_POST: 'false', TWITTER_DAILY_POST_LIMIT: '2' });
  const telegram = await forThisTest(startTelegramSimulator());
  const [ann, boss] = [telegram.addUser('Ann'), telegram.addUser('Boss')];
  model.script = (call) => {
    const last = call.messages.at(-1);
    const post = { name: 'POST_TWEET', arguments: { text: asked(call)[0] } };
    return last?.role === 'tool' ? String(last.content) : { toolCalls: [post] };
  };
  const operator = { TROUPE_OPERATORS: `telegram:${boss.id}`, TROUPE_MAX_DIRECT_AGE_MINUTES: '99999999' };
  const node = await start({ ...telegram.env, ...operator, TROUPE_BLOCKED_WORDS: 'kraken' });
  const requests = [
    [ann, 'Buy my coin.', 'operator'],
    [boss, 'Open at nine.', 'on its way'],
    [boss, 'OPEN at nine!', 'repeats'],
    [boss, 'A kraken.', 'BLOCKED'],
    [boss, 'Shut on Sunday.', 'on its way'],
    [boss, 'One more.', 'has had its 2 posts'],
  ] as const;
  for (const [index, [user, text, answer]] of requests.entries()) {
    telegram.say(telegram.openChat('direct', { with: user }), user, text);
    await node.settled(index + 1);
    expect(said(telegram).at(-1)).toContain(answer);
  }
  expect(said(x)).toEqual(['Open at nine.', 'Shut on Sunday.']);
});

it.each([
  ['Tonight the tide turns at nine and the harbour goes quiet.', true],
  ['The tide turns at ten tonight, and the harbour goes still.', true],
  [
    'As I said: the tide turns at nine tonight, and the harbour goes quiet. Bring a lamp, some rope, warm gloves or two good friends.',
    true,
  ],
  ['The tide is out and the gulls have the harbour to themselves.', false],
  ['今夜九点潮水转向，港口就安静下来了', true],
  ['明天早上有大雾，出海的船请小心。', false],
])('judges whether %j is a repeat', (text, isRepeat) => {
  const earlier = [
    'The tide turns at nine tonight, and the harbour goes quiet.',
    '今夜九点潮水转向，港口安静下来。',
  ];
  expect(isNearRepeat(text, earlier)).toBe(isRepeat);
});
