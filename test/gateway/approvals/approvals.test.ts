import { expect, it } from 'vitest';
import { MINUTE_MS, systemClock } from '../../../src/core/clock.js';
import { newId } from '../../../src/core/ids.js';
import { ApprovalRepository } from '../../../src/store/approvals.js';
import { sessionOn } from '../../../src/store/session.js';
import { startDiscordSimulator } from '../../../src/testing/discord/index.js';
import { scriptedModel } from '../../../src/testing/model/index.js';
import { startSlackSimulator } from '../../../src/testing/slack/index.js';
import { startTelegramSimulator } from '../../../src/testing/telegram/index.js';
import { startTwitterSimulator } from '../../../src/testing/twitter/index.js';
import { runCli } from '../../support/cli.js';
import { describeEachDatabase, freshDataDir, freshStoreEnv } from '../../support/database.js';
import { asked, forThisTest, said, startApp } from '../../support/scene.js';

const SWEEP_MS = 2000;
const WAITING = expect.stringContaining("needs an operator's approval");

/** Real time that can jump ahead, in which the gateway's sweeps come quickly. */
function hastyClock() {
  const clock = {
    aheadMs: 0,
    now: () => Date.now() + clock.aheadMs,
    sleep: (ms, signal) => systemClock.sleep(ms === SWEEP_MS ? 40 : ms, signal),
  };
  return clock;
}

const requestsIn = (platform) => platform.botMessages().filter(({ buttons }) => buttons);
const codeOf = ({ buttons }) => buttons[0].value.split(':')[1];

async function nthRequest(platform, count: number) {
  await expect.poll(() => requestsIn(platform)).toHaveLength(count);
  return requestsIn(platform)[count - 1];
}

/** "pay 5" makes the model call PAY, which needs approval. It answers a tool's result by repeating it. */
async function payScene(starting, storeEnv: Record<string, string> = { TROUPE_DATA_DIR: freshDataDir() }) {
  const platform: Awaited<ReturnType<typeof startTelegramSimulator>> = await forThisTest(starting);
  const [sam, olga] = ['Sam', 'Olga'].map((name) => platform.addUser(name));
  const [chat, office] = [sam, olga].map((user) => platform.openChat('direct', { with: user }));
  const paid: unknown[] = [];
  const pay = {
    name: 'PAY',
    description: 'Pays.',
    parameters: [{ name: 'amount', description: 'How much', required: true, schema: { type: 'number' } }],
    validate: async () => true,
    handler: async (_runtime, _message, _state, { parameters }) => void paid.push(parameters),
  };
  const model = scriptedModel((call) => {
    const last = call.messages.at(-1);
    if (last.role === 'tool') return String(last.content).split('\n').at(-1);
    const amount = Number(/^pay (\d+)/.exec(asked(call)[0])?.[1]);
    return amount ? { toolCalls: [{ name: 'PAY', arguments: { amount } }] } : 'hello';
  });
  const clock = hastyClock();
  const env = {
    ...platform.env,
    ...storeEnv,
    TROUPE_OPERATORS: `${platform.source}:${olga.id}`,
    TROUPE_TOOL_POLICY: '{ "PAY": { "approval": true } }',
    TROUPE_APPROVAL_HOURS: '1',
  };
  const start = () => startApp(env, { model, clock, plugins: [{ name: 'till', actions: [pay] }] });
  const lastSaid = (where = chat) => expect.poll(() => said(platform, where).at(-1));
  return { ...(await start()), start, platform, sam, olga, chat, office, paid, model, clock, lastSaid };
}

describeEachDatabase('a call that needs approval', (_open, dialect) => {
  it('frees its room, survives a restart, and runs once however often it is approved', async () => {
    const scene = await payScene(startTelegramSimulator(), await freshStoreEnv(dialect));
    const { platform, sam, olga, chat, office, paid, model, lastSaid } = scene;
    platform.say(chat, sam, 'pay 5 ```\n**now** <b>\u202e');
    const request = await nthRequest(platform, 1);
    expect(request.chat).toEqual(office);
    expect(request.text).toContain('tool: "PAY"\narguments: {"amount":5}');
    expect(request.text).toContain(`from: "telegram:${sam.id} Sam"`);
    expect(request.text).toContain('"pay 5 \\u0060\\u0060\\u0060\\n**now** \\u003cb>');
    expect(scene.logs.join('')).not.toContain('**now**');
    platform.click(request, sam, 'Approve');
    platform.say(chat, sam, 'still there?');
    await lastSaid().toBe('hello');
    await scene.settled(2);
    await scene.app.stop();

    const { settled } = await scene.start();
    expect(paid).toEqual([]);
    for (const label of ['Approve', 'Approve', 'Reject']) platform.click(request, olga, label);
    await lastSaid().toBe('It succeeded.');
    await settled(5);
    expect(paid).toEqual([{ amount: 5 }]);
    expect(said(platform, chat)).toEqual([WAITING, 'hello', 'It succeeded.']);
    expect(said(platform, office).slice(1)).toEqual(
      ['is approved', 'is already approved', 'is already approved'].map(
        (fate) => `Olga: ${codeOf(request)} ${fate}.`,
      ),
    );
    expect(model.calls).toHaveLength(3);
    await expect.poll(() => platform.unacknowledged).toBe(0);
  });
});

it('withdraws a request, and keeps none of its words, when the message that asked is deleted', async () => {
  const { platform, sam, chat, client, settled } = await payScene(startDiscordSimulator());
  const message = platform.say(chat, sam, 'pay 5 to zq1qz');
  await nthRequest(platform, 1);
  await settled(1);
  platform.remove(message);
  await expect.poll(() => client.approval.count()).toBe(0);
  expect(await client.turn.findMany()).toMatchObject([{ state: 'stopped' }]);
  expect(await client.journalEntry.count()).toBe(0);
});

it('runs an edit as written, and nothing that was rejected, changed afterwards or left too long', async () => {
  const { platform, sam, olga, chat, office, paid, clock, lastSaid } = await payScene(
    startTelegramSimulator(),
  );
  platform.say(chat, sam, 'pay 500');
  const code = codeOf(await nthRequest(platform, 1));
  platform.say(chat, sam, `/edit ${code} {"amount": 900}`);
  await lastSaid().toContain('Only my operator');
  platform.click(requestsIn(platform)[0], olga, 'Edit');
  await lastSaid(office).toContain(`/edit ${code} {"amount":500}`);
  platform.say(office, olga, `/edit ${code} fifty`);
  await lastSaid(office).toContain('still waits');
  platform.say(office, olga, `/edit ${code} {"amount":${' '.repeat(300)}50}`);
  await lastSaid().toBe('It succeeded.');

  platform.say(chat, sam, 'pay 6');
  platform.click(await nthRequest(platform, 2), olga, 'Reject');
  await lastSaid().toContain('An operator rejected it');

  const message = platform.say(chat, sam, 'pay 7');
  const request = await nthRequest(platform, 3);
  platform.edit(message, 'pay 7000');
  platform.click(request, olga, 'Approve');
  await lastSaid().toContain('was changed after');

  for (const count of [4, 5, 6]) {
    platform.say(chat, sam, `pay ${count}`);
    await nthRequest(platform, count);
  }
  platform.say(chat, sam, 'pay 8');
  await lastSaid().toContain('too many earlier requests');
  clock.aheadMs = 61 * MINUTE_MS;
  await expect.poll(() => said(platform, chat).filter((text) => text.includes('in time'))).toHaveLength(3);
  platform.click(requestsIn(platform)[5], olga, 'Approve');
  await lastSaid(office).toContain('has expired');
  expect(paid).toEqual([{ amount: 50 }]);
});

it.each([
  ['Discord', startDiscordSimulator],
  ['Slack', startSlackSimulator],
])('takes a click on %s, and acknowledges it', async (_name, start) => {
  const { platform, sam, olga, chat, paid, lastSaid } = await payScene(start());
  platform.say(chat, sam, 'pay 5');
  const request = await nthRequest(platform, 1);
  platform.click(request, sam, 'Reject');
  platform.click(request, olga, 'Approve');
  await lastSaid().toBe('It succeeded.');
  expect(paid).toEqual([{ amount: 5 }]);
  await expect.poll(() => platform.unacknowledged).toBe(0);
});

async function xScene(settings: Record<string, string>) {
  const x = await forThisTest(startTwitterSimulator());
  const telegram = await forThisTest(startTelegramSimulator());
  const olga = telegram.addUser('Olga');
  const office = telegram.openChat('direct', { with: olga });
  const storeEnv = { TROUPE_DATA_DIR: freshDataDir() };
  const env = {
    ...{ ...x.env, ...telegram.env, ...storeEnv, ...settings },
    TROUPE_OPERATORS: `telegram:${olga.id}`,
    TWITTER_POLL_INTERVAL: '1',
    TWITTER_ENABLE_POST: 'true',
    TWITTER_POST_IMMEDIATELY: 'true',
  };
  const model = scriptedModel((call) => (asked(call)[0] ? `re: ${asked(call)[0]}` : 'The lamp is lit.'));
  const characters = [
    { name: 'Nova', bio: 'Keeps the lighthouse.', settings: { TWITTER_APPROVAL_ENABLED: false } },
  ];
  const scene = await startApp(env, { model, characters, clock: hastyClock() });
  return { ...scene, x, telegram, olga, office, cli: (...args) => runCli(['approvals', ...args], storeEnv) };
}

it('holds posts and replies on X, whatever the character file says', async () => {
  const { x, telegram, olga, office, cli, client } = await xScene({
    TWITTER_APPROVAL_ENABLED: 'true',
    TROUPE_BLOCKED_WORDS: 'kraken',
  });
  const post = await nthRequest(telegram, 1);
  expect(post.text).toContain('text: "The lamp is lit."');
  const [thread, xena] = [x.openChat('group'), x.addUser('Xena')];
  const questions = ['one', 'two'].map((text) => x.say(thread, xena, text, { mention: true }));
  const second = await nthRequest(telegram, 3);
  expect(said(x)).toEqual([]);

  telegram.click(requestsIn(telegram)[1], olga, 'Reject');
  for (const [text, fault] of [
    ['a kraken', 'TROUPE_BLOCKED_WORDS'],
    ['海'.repeat(141), 'limit of 280'],
  ]) {
    telegram.say(office, olga, `/edit ${codeOf(second)} ${text}`);
    await expect.poll(() => said(telegram).at(-1)).toContain(fault);
  }
  expect(await cli('edit', codeOf(second), 'Two it is.')).toMatchObject({ code: 0 });
  await expect
    .poll(() => x.botMessages())
    .toMatchObject([{ text: expect.stringContaining('Two it is.'), replyToId: questions[1].id }]);
  telegram.click(post, olga, 'Approve');
  await expect.poll(() => said(x).slice(1)).toEqual(['The lamp is lit.']);
  expect(JSON.stringify(await client.memory.findMany())).not.toContain('re: ');
});

it('lists the drafts of a dry run, and writes nothing to X', async () => {
  const { x, cli, client, settled } = await xScene({ TWITTER_DRY_RUN: 'true' });
  await expect.poll(() => client.approval.count()).toBe(1);
  x.say(x.openChat('group'), x.addUser('Xena'), 'one', { mention: true });
  await settled(1);
  expect((await cli()).stdout).toMatch(/text: "The lamp is lit\.".*dry run.*text: "re: one"/s);
  const [draft] = JSON.parse((await cli('--json')).stdout);
  expect(draft).toMatchObject({ state: 'draft', texts: ['The lamp is lit.'] });
  expect(await cli('approve', draft.code)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('dry run'),
  });
  expect(x.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
});

describeEachDatabase('a request that several messages led to', (open) => {
  it('is found by any of them, in its own room alone', async () => {
    const approvals = new ApprovalRepository(sessionOn(await open()));
    const [roomId, first, second] = [newId(), newId(), newId()];
    const details = { asked: [{ id: first }, { id: second }] };
    const held = { id: newId(), code: 'abc', agentId: newId(), roomId, askerIds: [], details };
    const stored = { ...held, state: 'waiting', createdAt: 1, expiresAt: 3, dueAt: 2 } as const;
    await approvals.add(stored);
    expect(await approvals.quoting(roomId, second)).toEqual([stored]);
    expect(await approvals.quoting(roomId, newId())).toEqual([]);
    expect(await approvals.quoting(newId(), first)).toEqual([]);
  });
});
