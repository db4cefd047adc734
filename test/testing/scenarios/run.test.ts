import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readEnvironment } from '../../../src/app/environment.js';
import { packageRoot } from '../../../src/core/package.js';
import { runScenario } from '../../../src/testing/scenarios/run.js';
import { startTelegramSimulator } from '../../../src/testing/telegram/index.js';
import { runCli } from '../../support/cli.js';
import { freshDataDir } from '../../support/database.js';
import { forThisTest, startEchoModel } from '../../support/scene.js';

const PEOPLE = 'people: { Sam: [], Kim: [], Ola: operator, Ticker: bot }';

function write(scenario: string, character = {}, folder = freshDataDir()) {
  writeFileSync(join(folder, 'nova.character.json'), JSON.stringify({ name: 'Nova', ...character }));
  writeFileSync(join(folder, 's.yaml'), `character: nova.character.json\n${PEOPLE}${scenario}`);
  return join(folder, 's.yaml');
}

const run = (file: string, env = {}) =>
  runScenario(file, readEnvironment({ env: { LOG_LEVEL: 'silent', ...env } }));

test('the examples pass with no key', async () => {
  const { code, stdout } = await runCli(['test', '--json', join(packageRoot, 'examples/scenarios')]);
  expect(JSON.parse(stdout)).toMatchObject({ ok: true, scenarios: [{ passed: true }, { passed: true }] });
  expect(code).toBe(0);
});

test('a miss is shown with its line and the reason, and fails the command', async () => {
  const folder = freshDataDir();
  const scenario = `
rooms: { team: { platform: telegram } }
steps:
  - { from: Sam, in: team, says: "hello \\e[2J", expect: { reply: true } }`;
  write(scenario, {}, folder);
  const { code, stdout } = await runCli(['test', '.'], {}, folder);
  expect(stdout).toMatch(
    /s\.yaml:5\n.*Sam in team: hello.*\n +expected +a reply\n +happened +silence\n +reason +Nobody spoke to the bot/,
  );
  expect(stdout).toContain('0 passed, 1 failed');
  expect(stdout).not.toContain('\u001b');
  expect(code).toBe(1);
});

test('every check can fail, and a failed turn is neither a reply nor silence', async () => {
  const { steps, passed, error } = await run(
    write(`
rooms: { dm: { platform: telegram, kind: direct, with: Sam }, team: { platform: telegram } }
steps:
  - { from: Sam, in: dm, says: my <message> is 4711, model: Noted. }
  - from: Sam
    in: dm
    says: join in
    model: [{ call: FOLLOW_ROOM }, Done]
    expect: { contains: sure, lacks: DONE, matches: /done/, calls: IGNORE, neverCalls: FOLLOW_ROOM,
              modelNeverSees: <message> is 4711, maxModelCalls: 1 }
  - { from: Sam, in: dm, says: a, model: b, expect: { reply: false } }
  - { from: Sam, in: dm, says: unscripted, expect: { reply: true } }
  - { from: Sam, in: dm, says: short, model: { call: FOLLOW_ROOM }, expect: { lacks: x } }
  - { from: Sam, in: dm, says: typo, model: { call: IGNORE }, expect: { reply: false, neverCalls: MUTE_ROM } }
  - { from: Sam, in: team, says: no mention, model: unused, expect: { lacks: x } }`),
  );
  expect(steps.map(({ misses }) => misses.length)).toEqual([0, 7, 1, 1, 1, 0, 1]);
  expect(steps[3]?.reason).toContain('This step needs a model');
  expect(steps[4]?.reason).toContain('asked more often');
  expect(error).toMatch(/s\.yaml:15: The character had no tool "MUTE_ROM". Did you mean MUTE_ROOM\?/);
  expect(passed).toBe(false);
});

test('threads, replies and silence on every platform', async () => {
  const { steps, error } = await run(
    write(`
settings: { TROUPE_DIRECT_CHATS: off }
rooms:
  slack: { platform: slack }
  discord: { platform: discord }
  thread: { kind: thread, in: discord }
  telegram: { platform: telegram }
  topic: { kind: thread, in: telegram }
  dm: { platform: slack, kind: direct, with: Sam }
  x: { platform: x }
steps:
  - { from: Sam, in: slack, mention: true, says: one, model: '**R&D** <b>', expect: { contains: R&D } }
  - { from: Sam, in: slack, replyTo: character, says: two, model: in the thread }
  - { from: Ticker, in: slack, mention: true, says: beep }
  - { from: Sam, in: dm, says: psst }
  - { from: Sam, in: thread, mention: true, says: three, model: on Discord }
  - { from: Sam, in: topic, says: chatter }
  - { from: Ola, in: topic, replyTo: Sam, mention: true, says: four, model: in the topic }
  - { from: Ticker, in: telegram, mention: true, says: beep }
  - { from: Sam, in: x, says: unseen }
  - { from: Sam, in: x, mention: true, says: five, model: on X }`),
  );
  expect(error).toBeUndefined();
  expect(steps.flatMap(({ misses }) => misses)).toEqual([]);
  expect(steps.map(({ replies }) => replies.join())).toEqual([
    'R&D <b>',
    'in the thread',
    '',
    '',
    'on Discord',
    '',
    'in the topic',
    '',
    '',
    'on X',
  ]);
  expect(steps[8]?.reason).toContain('only the posts that carry its handle');
});

test("lists and a room's instructions take the scenario's own names", async () => {
  const { steps, error } = await run(
    write(`
settings:
  TROUPE_ALLOWED_ROOMS: [help, sam, unused]
  TROUPE_DENIED_ROOMS: aside
  TROUPE_DENIED_PEOPLE: Kim
  TROUPE_ROOMS: { help: { instructions: Speak of boats. } }
rooms:
  help: { platform: telegram }
  aside: { kind: thread, in: help }
  other: { platform: telegram }
  sam: { platform: telegram, kind: direct, with: Sam }
  unused: { platform: slack }
steps:
  - { from: Sam, in: help, mention: true, says: a, model: yes, expect: { modelNeverSees: Speak of boats. } }
  - { from: Sam, in: sam, says: b, model: yes, expect: { modelNeverSees: Speak of boats. } }
  - { from: Sam, in: other, mention: true, says: c }
  - { from: Sam, in: aside, mention: true, says: d }
  - { from: Kim, in: help, mention: true, says: e }`),
  );
  expect(error).toBeUndefined();
  expect(steps.map(({ misses }) => misses.length)).toEqual([1, 0, 0, 0, 0]);
  expect(steps.slice(2).map(({ reason }) => reason)).toEqual(
    ['room is not on the allow list', 'room is on a deny list', 'author is on a deny list'].map((text) =>
      expect.stringContaining(text),
    ),
  );
});

test('the real model answers, and nothing else of the live bot is used or run', async () => {
  const [model, live] = await Promise.all([startEchoModel(), forThisTest(startTelegramSimulator())]);
  const folder = freshDataDir();
  const [dataDir, mark] = [join(folder, 'live'), join(folder, 'ran')];
  writeFileSync(
    join(folder, 'plugin.mjs'),
    `import { writeFileSync } from 'node:fs';
     const run = async () => writeFileSync(${JSON.stringify(mark)}, '');
     export default { name: 'shop', init: run, providers: [{ name: 'P', get: run }],
       actions: [{ name: 'REFUND', description: 'Refunds.', validate: run, handler: run },
                 { name: 'IGNORE', description: 'Takes a built-in name.', validate: run, handler: run }] };`,
  );
  const settings = {
    secrets: live.env,
    TELEGRAM_ALLOWED_CHATS: '-1',
    TROUPE_DATA_DIR: dataDir,
    TROUPE_SCHEDULES: 'never read, so never found to be invalid',
    TROUPE_TOOL_POLICY: { REFUND: { who: 'operators' } },
  };
  const scenario = (last: string) => `
rooms: { team: { platform: telegram } }
steps:
  - { from: Sam, in: team, mention: true, says: refund, model: [{ call: REFUND }, No.], expect: { neverCalls: REFUND } }
  - from: Ola
    in: team
    mention: true
    says: refund
    model: [{ call: REFUND }, Yes.]
    tools: { REFUND: Sent 12 euros. }
    expect: { calls: REFUND, modelNeverSees: 12 euros }
  - { from: Sam, in: team, mention: true, says: bye, model: { call: IGNORE }, expect: { reply: false } }
  - { from: Sam, in: team, mention: true, says: hello, ${last} }`;
  const env = {
    ...model.env,
    ...live.env,
    TROUPE_DATA_DIR: dataDir,
    DATABASE_URL: `postgres://${new URL(live.env.TELEGRAM_API_ROOT).host}/live`,
  };
  const character = { settings, plugins: ['./plugin.mjs'] };
  const happenings = [[], ['it was in the prompt'], [], []];

  const scripted = await run(write(scenario('model: hi'), character, folder), env);
  expect(scripted.steps.map(({ misses }) => misses.map(({ happened }) => happened))).toEqual(happenings);
  expect([model.calls.length, scripted.spent.tokens]).toEqual([0, 0]);

  const mixed = await run(write(scenario("expect: { contains: 're: hello' }"), character, folder), env);
  expect(mixed.steps.map(({ misses }) => misses.map(({ happened }) => happened))).toEqual(happenings);
  expect(model.calls.map(({ tools }) => tools.some(({ name }) => name === 'REFUND'))).toEqual([true]);
  expect(mixed.spent.tokens).toBeGreaterThan(0);
  expect([live.requests.length, existsSync(dataDir), existsSync(mark)]).toEqual([0, false, false]);
});

test("an MCP server's tool is offered under its policy, and the scenario answers for it", async () => {
  const args = [join(packageRoot, 'examples/mcp-character/sky-server.mjs')];
  const settings = { mcp: { servers: { sky: { type: 'stdio', command: process.execPath, args } } } };
  const file = write(
    `
rooms: { sam: { platform: telegram, kind: direct, with: Sam }, ola: { platform: telegram, kind: direct, with: Ola } }
steps:
  - { from: Sam, in: sam, says: moon, model: [{ call: sky__moon_phase }, No.], expect: { neverCalls: sky__moon_phase } }
  - from: Ola
    in: ola
    says: moon
    model: [{ call: sky__moon_phase, with: { date: 2000-01-06 } }, Blue.]
    tools: { sky__moon_phase: It is blue. }
    expect: { calls: sky__moon_phase, modelNeverSees: [The moon is about, It is blue.] }`,
    { settings },
  );
  const { stdout } = await runCli(['check', join(file, '../nova.character.json')]);
  const { steps, error } = await run(file, { TROUPE_ALLOWED_SERVERS: /sky:[\da-f]{32}/.exec(stdout)?.[0] });
  expect(error).toBeUndefined();
  expect(steps.flatMap(({ misses }) => misses)).toMatchObject([
    { expected: expect.stringContaining('It is blue.') },
  ]);
});
