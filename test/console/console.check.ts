import type { Page } from 'playwright-core';
import { expect, it } from 'vitest';
import type { UUID } from '../../src/core/ids.js';
import { issueSignInLink } from '../../src/server/sign-in.js';
import { PostRepository } from '../../src/store/posts.js';
import { scriptedModel } from '../../src/testing/model/scripted-model.js';
import { startTelegramSimulator } from '../../src/testing/telegram/index.js';
import { startTwitterSimulator } from '../../src/testing/twitter/index.js';
import { ADA, runCli, spawnCli, startCli } from '../support/cli.js';
import { freshDataDir } from '../support/database.js';
import { forThisTest, said, startApp, startEchoModel } from '../support/scene.js';
import { blemishes, button, goTo, loaded, openPage, PHONE, region, sees } from './browser.js';

const MARKUP = '<img src=x onerror=alert(1)><a href="/x">click</a> [link](/y) <script>alert(2)</script>';
const SECTIONS = ['Overview', 'Rooms', 'Why', 'Approvals', 'Failures', 'Memory', 'Audit log', 'Playground'];

/** The built gateway on Telegram, and a sign-in link from the built `troupe console`. */
async function startGateway(extra: Record<string, string> = {}) {
  const [model, telegram] = await Promise.all([startEchoModel(), forThisTest(startTelegramSimulator())]);
  const env = { ...model.env, ...telegram.env, TROUPE_DATA_DIR: freshDataDir(), ...extra };
  const cli = await startCli([ADA], env);
  const { stdout } = await runCli(['console'], { ...env, SERVER_PORT: new URL(cli.url).port });
  return { cli, model, telegram, link: stdout.trim() };
}

async function startX() {
  const x = await forThisTest(startTwitterSimulator());
  return { x, env: { ...x.env, TWITTER_APPROVAL_ENABLED: 'true' } };
}

async function write(page: Page, to: string, text: string) {
  await page.getByRole('textbox', { name: `Message ${to}` }).fill(text);
  await page.keyboard.press('Enter');
}

it('signs in with a link that works once, signs out, and says when the gateway is gone', async () => {
  const { cli, link } = await startGateway();
  const page = await openPage(link, { mayLog: /HTTP 401|net::ERR_/ });
  await sees(region(page, 'Ada'), 'Connected');
  expect(page.url()).toBe(`${cli.url}/#/`);
  await page.reload();
  await sees(page, 'The gateway is ready.');

  const stranger = await openPage(link, { mayLog: /HTTP 401/ });
  await stranger.getByRole('heading', { name: 'Sign in with a link' }).waitFor();
  await sees(stranger.getByRole('alert'), /link/);

  await page.context().setOffline(true);
  await sees(page, 'Connection lost.');
  await sees(region(page, 'Ada'), 'Telegram');
  await page.context().setOffline(false);
  await page.getByText('Connection lost.').waitFor({ state: 'detached' });

  await page.route('**/api/agents', (route) => route.abort());
  await sees(page.getByRole('alert'), 'The gateway did not answer.');
  await page.unroute('**/api/agents');

  const refused = page.waitForResponse('**/api/session');
  await page.goto(link);
  await refused;
  await sees(page, 'The gateway is ready.');
  await button(page, 'Sign out').click();
  await sees(page, 'Sign in with a link');
  expect(await page.getByRole('alert').count()).toBe(0);
  await page.reload();
  await sees(page, 'Sign in with a link');
});

it('chats by keyboard, opens the trace, and finds it again by its id', async () => {
  const { link, model } = await startGateway();
  model.script = () => ({ text: 'Try turning it off.', usage: { promptTokens: 1200, completionTokens: 34 } });
  const page = await openPage(link);
  await page.getByRole('link', { name: 'Playground' }).press('Enter');
  await expect.poll(() => page.locator(':focus').textContent()).toBe('Playground');
  await write(page, 'Ada', 'My build is broken');
  await page.keyboard.type('half a thought');
  await sees(page.getByRole('log'), 'Try turning it off.');
  await expect.poll(() => page.locator(':focus').inputValue()).toBe('half a thought');

  await page.getByRole('link', { name: 'See the trace' }).click();
  await sees(region(page, 'Verdict'), /^Answered$/);
  await sees(region(page, 'What was said'), 'Try turning it off.');
  await sees(region(page, 'Model calls'), '1,200 tokens in (0 cached) · 34 out');
  await sees(region(page, 'Receipt'), /^Sent$/);

  const id = await region(page, 'Arrival').locator('code').last().innerText();
  await goTo(page, 'Why');
  await page.getByRole('searchbox').fill('no-such-message');
  await page.keyboard.press('Enter');
  await sees(page, 'No trace of that message');
  await page.getByRole('searchbox').fill(id);
  await page.keyboard.press('Enter');
  await sees(region(page, 'Found'), 'My build is broken');
});

it('approves a post, edits a reply and rejects another', async () => {
  const { x, env } = await startX();
  const { link, model } = await startGateway({
    ...env,
    TWITTER_ENABLE_POST: 'true',
    TWITTER_POST_IMMEDIATELY: 'true',
  });
  const page = await openPage(link, { mayLog: /HTTP 4(00|09|22)/ });
  await goTo(page, 'Approvals');
  await button(region(page, 'Ada wants to post on X'), 'Approve').click();
  await expect.poll(() => said(x)).toEqual(['re:']);

  const reply = region(page, 'Ada wants to reply on X');
  const ask = (text: string) => x.say(x.openChat('group'), x.addUser(text), text, { mention: true });
  model.script = () => 'A rude answer.';
  ask('first');
  await button(reply, 'Reject').click();
  await reply.waitFor({ state: 'detached' });

  model.script = () => 'A dull answer.';
  ask('second');
  await button(reply, 'Edit').click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Text').fill('far too long '.repeat(40));
  await button(dialog, 'Approve this').click();
  await dialog.getByRole('alert').waitFor();
  await dialog.getByLabel('Text').fill('A better answer.');
  await button(dialog, 'Approve this').click();
  await expect.poll(() => said(x)).toEqual(['re:', 'A better answer.']);

  await goTo(page, 'Audit log');
  const done = page.getByRole('listitem').filter({ hasText: 'Done' });
  await expect
    .poll(() => done.getByText(/^approval\./).allTextContents())
    .toEqual(['approval.edit', 'approval.reject', 'approval.approve']);
});

it('takes back a post that waits its turn, and tells of a refusal whose dialog has gone', async () => {
  const { x, env } = await startX();
  const posting = { TWITTER_ENABLE_POST: 'true', TWITTER_POST_IMMEDIATELY: 'true' };
  const { app, store, client } = await startApp(
    { ...env, ...posting, TROUPE_DATA_DIR: freshDataDir() },
    { model: scriptedModel(() => 'The lamp is lit.') },
  );
  await expect.poll(() => store.approvals.open()).toHaveLength(1);
  const { id } = await client.account.findFirstOrThrow();
  await new PostRepository(store.session).adopt(id as UUID, [{ id: '1', text: 'By hand.', at: Date.now() }]);
  const page = await openPage(await issueSignInLink(store, app.url, Date.now()), { mayLog: /HTTP 409/ });
  await goTo(page, 'Approvals');
  await button(page, 'Approve').click();
  const post = region(page, 'Nova will post on X');
  await sees(post, 'Approved, and not sent before');
  await button(post, 'Take back').click();
  await sees(page.getByRole('dialog'), 'The lamp is lit.');
  // The same request gets there first, as another operator's might.
  await page.route('**/api/approvals/*', (route) => route.fetch().then(() => route.continue()));
  await button(page.getByRole('dialog'), 'Take back').click();
  await sees(page.getByRole('status'), 'is already rejected');
  await sees(page, 'Nothing waits in the wings');
  expect(await client.approval.findMany()).toMatchObject([{ state: 'rejected' }]);
  expect(said(x)).toEqual([]);
});

it('shows a held tool call with its invisible characters, and runs the edited arguments', async () => {
  const { link, model, telegram } = await startGateway({
    TROUPE_TOOL_POLICY: '{"REMINDER": {"approval": true}}',
  });
  const held = { name: 'REMINDER', arguments: { action: 'set', text: 'pay \u202e05', inMinutes: 60 } };
  model.script = ({ messages }) => (messages.at(-1)?.role === 'tool' ? 'It is set.' : { toolCalls: [held] });
  const sam = telegram.addUser('Sam');
  telegram.say(telegram.openChat('direct', { with: sam }), sam, 'remind me');
  const page = await openPage(link);
  await goTo(page, 'Approvals');
  const request = region(page, 'Ada wants to run REMINDER');
  await sees(request, String.raw`"pay \u202e05"`);
  await button(request, 'Edit').click();
  await page.getByLabel('Arguments').fill(JSON.stringify({ ...held.arguments, text: 'pay five' }));
  await button(page, 'Approve this').click();
  await expect.poll(() => said(telegram)).toContain('It is set.');
  await goTo(page, 'Why');
  await page.getByRole('link', { name: 'remind me' }).click();
  await sees(region(page, 'Tools'), 'Approved by an operator');
  await sees(region(page, 'Tools'), 'pay five');
});

it('retries a delivery, mutes a room, and erases only once that is confirmed', async () => {
  const { link, telegram } = await startGateway({ TROUPE_STREAM_REPLIES: 'false' });
  const [sam, chat] = [telegram.addUser('Sam'), telegram.openChat('group', { name: 'Harbour' })];
  telegram.faults.inject('send', { kind: 'refuse' }, { times: Number.POSITIVE_INFINITY });
  telegram.say(chat, sam, 'anyone there?', { mention: true });
  const page = await openPage(link);
  await goTo(page, 'Failures');
  await page.getByRole('link', { name: 'Trace' }).click();
  await sees(region(page, 'Receipt'), /^Failed$/);
  await page.goBack();
  telegram.faults.clear();
  await button(page, 'Retry').click();
  await expect.poll(() => said(telegram)).toEqual(['re: anyone there?']);
  await sees(page, 'Not a line dropped');

  await goTo(page, 'Rooms');
  await page.getByRole('link', { name: 'Harbour' }).click();
  await button(page, 'Mute').click();
  await page.getByRole('button', { name: 'Mute', pressed: true }).waitFor();
  telegram.say(chat, sam, 'my door code is pelican', { mention: true });
  await page.getByRole('log').getByRole('link', { name: /muted/ }).waitFor();
  expect(said(telegram)).toHaveLength(1);

  await goTo(page, 'Memory');
  await page.getByRole('searchbox').fill('pelican');
  await page.keyboard.press('Enter');
  await expect.poll(() => button(page, 'Erase').count()).toBe(1);
  await button(page, 'Erase').click();
  await sees(page.getByRole('dialog'), 'pelican');
  await page.keyboard.press('Escape');
  await page.locator('dialog').waitFor({ state: 'detached' });
  await button(page, 'Erase').click();
  await button(page.getByRole('dialog'), 'Erase').click();
  await sees(page, 'Nothing matches');

  await page.getByRole('searchbox').clear();
  await button(page.getByRole('listitem').filter({ hasText: 'Sam ·' }), 'Erase').click();
  await button(page, 'All about Sam').click();
  await sees(page.getByRole('dialog'), '1 message in 1 room');
  await button(page.getByRole('dialog'), 'Erase').click();
  await sees(page, 'No messages yet');
});

it('keeps markup as text, and every page readable on a phone, light and dark', async () => {
  const { x, env } = await startX();
  const { link, telegram, model } = await startGateway(env);
  model.script = () => `\`${MARKUP}\``;
  const [mallory, chat] = [
    telegram.addUser('<b>Mallory</b>'),
    telegram.openChat('group', { name: `<i>${'W'.repeat(90)}` }),
  ];
  telegram.say(chat, mallory, `${MARKUP} ${'W'.repeat(300)}`, { mention: true });
  x.say(x.openChat('group'), x.addUser('Mallory'), MARKUP, { mention: true });
  await expect.poll(() => said(telegram)).toHaveLength(1);
  const page = await openPage(link, { viewport: PHONE });
  const inspect = async (showsMarkup: boolean) => {
    if (showsMarkup) await sees(page, 'onerror=alert(1)');
    await loaded(page);
    expect(await page.locator('main').locator('img, script, b, i, a:not([href^="#/"])').count()).toBe(0);
    for (const colorScheme of ['light', 'dark'] as const) {
      await page.emulateMedia({ colorScheme });
      expect(await blemishes(page), `${page.url()} in ${colorScheme}`).toEqual([]);
    }
  };
  for (const section of SECTIONS) {
    await goTo(page, section);
    await inspect(['Rooms', 'Why', 'Approvals', 'Memory'].includes(section));
  }
  await goTo(page, 'Rooms');
  await page.getByRole('link', { name: '<i>WWW' }).click();
  await page.getByRole('log').waitFor();
  await inspect(true);
  await page.getByRole('log').getByRole('link').first().click();
  await region(page, 'Verdict').waitFor();
  await inspect(true);

  await page.emulateMedia({ colorScheme: 'light' });
  await button(page, 'Theme: auto').click();
  await page.reload();
  await button(page, 'Theme: dark').waitFor();
  expect(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme)).toBe('dark');

  await page
    .locator('h1')
    .evaluate(({ style }) => void Object.assign(style, { color: '#333', width: '200vw' }));
  expect(await blemishes(page)).toEqual([
    expect.stringContaining('sideways'),
    'Too faint: Why did it do that?',
  ]);
});

it('follows a room only for a reader at its end, pages back, and asks for nothing while the tab is hidden', async () => {
  const { link, telegram } = await startGateway();
  const [sam, chat] = [telegram.addUser('Sam'), telegram.openChat('group', { name: 'Harbour' })];
  for (let line = 1; line <= 60; line++) telegram.say(chat, sam, `line ${line}.`);
  const page = await openPage(link);
  await goTo(page, 'Rooms');
  await page.getByRole('link', { name: 'Harbour' }).click();
  const log = page.getByRole('log');
  await sees(log, 'line 60.');
  await expect
    .poll(() =>
      log.evaluate((box) => box.scrollTop > 0 && box.scrollHeight - box.scrollTop - box.clientHeight < 2),
    )
    .toBe(true);
  await log.evaluate((box) => box.scrollTo(0, 0));
  telegram.say(chat, sam, 'line 61.');
  await sees(log, 'line 61.');
  expect(await log.evaluate((box) => box.scrollTop)).toBe(0);

  await button(page, 'Older').click();
  await sees(log, 'line 1.');
  await expect.poll(() => page.locator(':focus').textContent()).toBe('Older');
  await page.keyboard.press('Shift+Tab');
  await page.keyboard.press('Enter');
  await sees(log, 'line 61.');

  await page.clock.install();
  await page.reload();
  await sees(log, 'line 61.');
  const setHidden = (value: boolean) =>
    page.evaluate((hidden) => {
      Object.defineProperty(document, 'hidden', { value: hidden, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    }, value);
  await setHidden(true);
  await page.evaluate(() => {
    const send = window.fetch;
    window.fetch = (...request) => {
      document.body.dataset.hasAsked = 'yes';
      return send(...request);
    };
  });
  await page.clock.runFor(20_000);
  expect(await page.locator('body').getAttribute('data-has-asked')).toBeNull();
  telegram.say(chat, sam, 'line 62.');
  await setHidden(false);
  await sees(log, 'line 62.');
  expect(await page.locator('body').getAttribute('data-has-asked')).toBe('yes');
});

it('shows the demo’s four platforms from its printed link, and each answers and leaves a trace', async () => {
  const cli = spawnCli(['start']);
  await expect.poll(() => cli.output.stdout).toContain('until stopped');
  const page = await openPage(/http\S+#code=\S+/.exec(cli.output.stdout)?.[0] ?? '');
  for (const name of ['Discord', 'Telegram', 'Slack', 'X']) {
    await goTo(page, 'Playground');
    await write(page, name, `Hello from ${name}`);
    const log = page.getByRole('log', { name: `Chat: ${name}` });
    await sees(log, new RegExp(`You said: "[^"]*Hello from ${name}`));
    await log.getByRole('link').last().click();
    await sees(region(page, 'What was said'), `Hello from ${name}`);
  }
  await goTo(page, 'Playground');
  await button(page, 'Marlow').click();
  await write(page, 'Marlow', 'Who are you?');
  await sees(page.locator('.line.agent', { hasText: 'Marlow' }), 'You said: "Who are you?"');
  await button(page, 'Four platforms').click();
  await page.setViewportSize(PHONE);
  await region(page, 'Slack').waitFor();
  expect(await blemishes(page)).toEqual([]);
});
