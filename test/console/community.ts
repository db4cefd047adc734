import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'vitest';
import { DAY_MS, HOUR_MS, MINUTE_MS, systemClock } from '../../src/core/clock.js';
import { packageRoot } from '../../src/core/package.js';
import { startDiscordSimulator } from '../../src/testing/discord/index.js';
import { type ModelCall, type Reply, startModelSimulator } from '../../src/testing/model/index.js';
import type { PlatformSimulator, SimChat } from '../../src/testing/platform.js';
import { startSlackSimulator } from '../../src/testing/slack/index.js';
import { startTelegramSimulator } from '../../src/testing/telegram/index.js';
import { startTwitterSimulator } from '../../src/testing/twitter/index.js';
import { freshDataDir } from '../support/database.js';
import { asked, forThisTest, startApp } from '../support/scene.js';

const DAYS = 14;
const PEOPLE = ['Priya', 'Tomás', 'Wen', 'Noor', 'Felix', 'Imani'];
const KNOWLEDGE = [
  'Lantern 4 needs Node 20 or later. On Node 18 its build fails with ERR_REQUIRE_ESM.',
  'Releases are cut on Thursdays. A fix must be merged by Wednesday noon to be in one.',
  'The build cache is in .lantern/cache. It is safe to delete, and is rebuilt on the next run.',
];
const CHATTER = ['morning all', 'That fixed it, thanks', 'Same here since Tuesday', 'Nice, merging it now'];
const EVERYDAY: Record<string, string> = {
  'When is the next release?': 'Thursday. A fix has to be merged by Wednesday noon to be in it.',
  'Is it safe to delete the cache?': 'Yes. It is rebuilt on the next run, which will be slower once.',
  'My test only fails in CI. Ideas?': 'Compare the time zone and the order of the tests first.',
  'How do I undo my last commit?': 'git reset --soft HEAD~1 takes it back and keeps your changes staged.',
};
export const QUESTION = 'My Lantern build fails with ERR_REQUIRE_ESM. Can you remind me in an hour to retry?';
const ANSWERS: Record<string, string> = {
  ...EVERYDAY,
  [QUESTION]:
    'That error means Node 18, and Lantern 4 needs 20 or later. Upgrade, and I will nudge you in an hour.',
  'Does Lantern 4 run on Node 18?':
    'No, it needs Node 20 or later. On 18 the build stops with ERR_REQUIRE_ESM.',
};
const POST = 'Read the first error, not the last. The others are usually its echoes.';
const NOTES = { summary: 'People asked about releases, the build cache and a test that fails only in CI.' };

/** An invented community's fortnight, played through the real gateway on a clock that skips the quiet times. */
export async function startCommunity() {
  let seed = 7;
  const random = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const pick = <Item>(items: Item[]) => items[Math.floor(random() * items.length)];
  let behindMs = DAYS * DAY_MS;
  const clock = { now: () => Date.now() - behindMs, sleep: systemClock.sleep };
  const skipTo = (agoMs: number) => {
    behindMs = Math.min(behindMs, Math.round(agoMs));
  };

  async function script(call: ModelCall): Promise<Reply> {
    if (call.system.startsWith('You keep notes')) return JSON.stringify(NOTES);
    const thinkingMs = 600 + 1600 * random() ** 3;
    if (behindMs > thinkingMs) skipTo(behindMs - thinkingMs);
    else await delay(thinkingMs);
    const question = Object.keys(ANSWERS).find((each) => asked(call).at(-1)?.includes(each));
    if (question === QUESTION && call.messages.at(-1)?.role !== 'tool')
      return {
        toolCalls: [
          { name: 'REMINDER', arguments: { action: 'set', text: 'Retry the build', inMinutes: 60 } },
        ],
      };
    return question ? ANSWERS[question] : POST;
  }

  const bot = { name: 'Ada', username: 'ada_bot' };
  const [model, discord, telegram, slack, x] = await Promise.all([
    forThisTest(startModelSimulator({ script })),
    forThisTest(startDiscordSimulator({ bot, clock })),
    forThisTest(startTelegramSimulator({ bot, clock })),
    forThisTest(startSlackSimulator({ bot })),
    forThisTest(startTwitterSimulator({ bot })),
  ]);
  const ada = JSON.parse(readFileSync(join(packageRoot, 'characters/ada.character.json'), 'utf8'));
  const { app, settled } = await startApp(
    {
      ...Object.assign({}, ...[model, discord, telegram, slack, x].map(({ env }) => env)),
      TROUPE_DATA_DIR: freshDataDir(),
      TROUPE_DAILY_USD_LIMIT: '0.2',
      TROUPE_MONTHLY_USD_LIMIT: '5',
      TROUPE_STREAM_REPLIES: 'false',
      TWITTER_APPROVAL_ENABLED: 'true',
      TWITTER_POLL_INTERVAL: '4',
    },
    { clock, characters: [{ ...ada, knowledge: KNOWLEDGE, advancedMemory: true }] },
  );

  let events = 0;
  const room = (simulator: PlatformSimulator, name: string) => {
    const people = new Map(PEOPLE.map((person) => [person, simulator.addUser(person)]));
    const chat: SimChat = simulator.openChat('group', { name });
    return (person: string, text: string) => {
      simulator.say(chat, people.get(person) ?? simulator.addUser(person), text, {
        mention: text in ANSWERS,
      });
      return settled(++events);
    };
  };
  const [help, general, lounge] = [
    room(discord, 'help'),
    room(discord, 'general'),
    room(telegram, 'Lantern users'),
  ];
  async function bustle(fromAgoMs: number, lengthMs: number, messages: number) {
    for (let index = 0; index < messages; index++) {
      skipTo(fromAgoMs - (lengthMs * index) / messages);
      await pick([help, general, lounge])(
        pick(PEOPLE),
        pick(random() < 0.6 ? Object.keys(EVERYDAY) : CHATTER),
      );
    }
  }
  for (let day = DAYS; day > 1; day--) await bustle(day * DAY_MS, DAY_MS, 20 + 30 * random());
  for (let hour = 24; hour > 0; hour--)
    await bustle(hour * HOUR_MS, HOUR_MS - 10 * MINUTE_MS, 4 + 3 * Math.cos(hour / 3.8 - 1) + 3 * random());

  skipTo(8 * MINUTE_MS);
  telegram.faults.inject('send', { kind: 'refuse' }, { times: Number.POSITIVE_INFINITY });
  await lounge('Felix', 'When is the next release?');
  telegram.faults.clear();
  skipTo(0);
  await room(slack, 'engineering')('Imani', 'My test only fails in CI. Ideas?');
  await room(x, 'mentions')('Noor', 'Does Lantern 4 run on Node 18?');
  await help('Wen', 'Anyone else seeing red builds since the upgrade?');
  await help('Priya', QUESTION);
  await expect.poll(() => app.status().filter(({ state }) => state !== 'connected')).toEqual([]);
  return { app, x };
}
