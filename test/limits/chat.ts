import { expect } from 'vitest';
import { MEGABYTE } from '../../src/core/file-size.js';
import { issueOperatorCode } from '../../src/gateway/operators/code.js';
import { loadAttachments } from '../../src/gateway/outbound/attachments.js';
import { startSlackSimulator } from '../../src/testing/slack/index.js';
import { converse } from '../gateway/conversation/rig.js';
import { pdfOf } from '../support/pdf.js';
import { forThisTest, said } from '../support/scene.js';
import { startWeb } from '../support/web.js';
import { type Cases, hugeFile, startChat, startPaying } from './support.js';

const CUT = ' [the rest is left out]';
const reminder = (text: string) => `REMINDER ${JSON.stringify({ action: 'set', text, inMinutes: 600 })}`;

export const chatCases: Cases = {
  async turnChars(most) {
    const { ann, prompt, client } = await startChat();
    const text = `${'x '.repeat(most / 2)}y`;
    await ann.ask(text);
    expect(prompt()).toContain(`>${text.slice(0, most)}${CUT}<`);
    expect(await client.memory.count({ where: { text } })).toBe(1);
  },
  async quoteChars(most) {
    const { ann, prompt, settled } = await startChat();
    const replyTo = ann.say('x'.repeat(most + 1));
    await settled(1);
    await ann.ask('why?', { replyTo });
    expect(prompt()).toContain(`>${'x'.repeat(most)}${CUT}</quote>`);
  },
  async commandArgumentChars(most) {
    const { ann } = await startChat();
    const padded = (length: number) => `/link ${'undo'.padEnd(length, '`')}x`;
    expect(await ann.ask(padded(most - 1))).toContain('That code is wrong');
    expect(await ann.ask(padded(most))).toContain('linked to no other');
  },
  async turnsPerMinute() {
    const env = { TROUPE_USER_TURNS_PER_MINUTE: '2', TROUPE_SLOW_DOWN_NOTICE: 'Slow down.' };
    const { telegram, model, settled } = await startChat(env);
    const [tom, una] = ['Tom', 'Una'].map((name) => telegram.addUser(name));
    const group = telegram.openChat('group');
    const fields = { date: Math.floor(Date.now() / 1000) };
    for (const [index, person] of [tom, tom, tom, tom, una].entries()) {
      telegram.say(group, person, `${index}`, { mention: true, fields });
      await settled(index + 1);
    }
    await expect.poll(() => said(telegram, group)).toEqual(['Noted.', 'Noted.', 'Slow down.', 'Noted.']);
    expect(model.calls).toHaveLength(3);
  },
  async commandsPerMinute(most) {
    const { ann, olga, settled, client } = await startChat({ TROUPE_SLOW_DOWN_NOTICE: 'Slow down.' });
    const start = Math.floor(Date.now() / 1000);
    const after = (seconds: number) => ({ fields: { date: start + seconds } });
    const status = 'Nova answers every message here.';
    for (let count = 0; count < most + 3; count++)
      for (const person of [ann, olga]) person.say('/status', after(0));
    await expect.poll(ann.heard).toEqual([...Array(most).fill(status), 'Slow down.']);
    await expect.poll(olga.heard).toHaveLength(most + 3);
    await settled(2 * (most + 3));
    expect(await client.inboxEvent.count({ where: { outcome: 'over the command limit /status' } })).toBe(3);
    expect(await ann.ask('hello', after(0))).toBe('Noted.');
    expect(await ann.ask('/forget confirm', after(0))).toContain('I have erased');
    expect(await ann.ask('/status', after(60))).toBe(status);
  },
  async botMessagesPerDay(most) {
    const slack = await forThisTest(startSlackSimulator());
    const [channel, echo] = [slack.openChat('group'), slack.addUser('Echo', { isBot: true })];
    const env = { SLACK_SHOULD_IGNORE_BOT_MESSAGES: 'false', TROUPE_BLOCKED_WORDS: 'beep' };
    const { handled } = await converse(slack, env);
    // Each opens a thread of its own, and one whose answer the guard withholds counts too.
    for (let round = 0; round < most + 2; round++) {
      slack.say(channel, echo, round % 2 ? 'beep' : 'boop', { mention: true });
      await handled();
    }
    await expect.poll(() => said(slack)).toHaveLength(most);
  },
  async codeGuessesPerHour(most) {
    const { ann, olga, store } = await startChat();
    const operatorCode = await issueOperatorCode(store, { via: 'cli' }, Date.now());
    const [link] = /\/link \w{10}/.exec(await olga.ask('/link'));
    for (let guess = 0; guess < most; guess++)
      expect(await ann.ask(guess % 2 ? '/link AAAAAAAAAA' : 'troupe-op-AAAABBBBCCCCDDDD')).toContain('wrong');
    expect(await ann.ask('/forget confirm')).toContain('I have erased');
    for (const right of [operatorCode, link]) expect(await ann.ask(right)).toContain('too many codes');
    expect(await olga.ask(operatorCode)).toContain('now an operator');
  },
  async waitingApprovals(most) {
    const { ann } = await startPaying();
    for (let count = 0; count < most; count++) expect(await ann.ask('PAY {}')).toContain('I have asked');
    expect(await ann.ask('PAY {}')).toContain('too many earlier requests');
  },
  async waitingReminders() {
    const { ann } = await startChat({ TROUPE_REMINDERS_PER_PERSON: '1' });
    expect(await ann.ask(reminder('tea'))).toContain('Set:');
    expect(await ann.ask(reminder('cake'))).toContain('one person may have 1 waiting');
  },
  async reminderChars(most) {
    const { ann } = await startChat();
    expect(await ann.ask(reminder('x'.repeat(most)))).toContain('Set:');
    expect(await ann.ask(reminder('x'.repeat(most + 1)))).toContain('up to 500 characters');
  },
};

/** What the model is shown of each file, and how many were downloaded. */
async function send(contents: (string | Buffer)[], env = {}) {
  const { ann, prompt, telegram } = await startChat(env);
  const files = contents.map((each) => ({ name: 'a.txt', mimeType: 'text/plain', data: Buffer.from(each) }));
  expect(await ann.ask('read', { files })).toBe('Noted.');
  return {
    shown: [...prompt().matchAll(/<file[^>]*>(.*?)<\/file>/gs)].map(([, text]) => text),
    downloads: telegram.requests.filter(({ path }) => path.endsWith('/getFile')).length,
  };
}

export const attachmentCases: Cases = {
  async fileMegabytes() {
    expect(await send(['x'.repeat(MEGABYTE + 1)], { TROUPE_MAX_FILE_MB: '1' })).toEqual({
      shown: ['Not read. The file is larger than the limit of 1 MB.'],
      downloads: 0,
    });
  },
  async filesPerTurn() {
    expect(await send(['one', 'two'], { TROUPE_MAX_FILES_PER_TURN: '1' })).toEqual({
      shown: ['one', 'Not read. The limit is 1 at a time.'],
      downloads: 1,
    });
  },
  async fileChars(most) {
    expect((await send(['x'.repeat(most + 1)])).shown).toEqual(['x'.repeat(most) + CUT]);
  },
  async turnFileChars(most) {
    const { shown } = await send([...Array(3).fill('x'.repeat(most / 2)), 'all of this']);
    expect(shown).toEqual([...Array(3).fill(expect.stringContaining(CUT)), 'all of this']);
    expect(shown.join('').replaceAll(CUT, '').length).toBeLessThanOrEqual(most);
  },
  async filePdfPages(most) {
    const { shown } = await send([pdfOf(...Array.from({ length: most + 1 }, (_, at) => `Page ${at + 1}`))]);
    expect(shown[0]).toContain(`Page ${most}\n[later pages are left out]`);
  },
  async redirects(most) {
    const web = await startWeb(() => ({ status: 302, headers: { location: '/loop' } }));
    const { ann } = await startChat();
    expect(await ann.ask('DESCRIBE_IMAGE {"file": "http://files.test/loop"}')).toContain(
      'redirects too often',
    );
    expect(web.requests).toHaveLength(most + 1);
  },
  async replyFileBytes(most) {
    const loading = loadAttachments([{ url: hugeFile('a.zip') }], 100 * most, new AbortController().signal);
    await expect(loading).rejects.toThrow('larger than the limit of 100 MB');
  },
};
