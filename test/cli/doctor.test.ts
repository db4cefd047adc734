import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { examine } from '../../src/cli/doctor/examine.js';
import { silentLogger } from '../../src/core/logger.js';
import { issueOperatorCode } from '../../src/gateway/operators/code.js';
import { openStore } from '../../src/store/index.js';
import { OperatorRepository } from '../../src/store/operators.js';
import { startDiscordSimulator } from '../../src/testing/discord/index.js';
import { ManualClock } from '../../src/testing/manual-clock.js';
import { startModelSimulator } from '../../src/testing/model/index.js';
import { startSlackSimulator } from '../../src/testing/slack/index.js';
import { startTelegramSimulator } from '../../src/testing/telegram/index.js';
import { startTwitterSimulator } from '../../src/testing/twitter/index.js';
import { scratch } from '../character/scratch.js';
import { ADA, startCli } from '../support/cli.js';
import { describeOnPostgres, freshDatabaseUrl, freshDataDir, onPostgres } from '../support/database.js';
import { forThisTest } from '../support/scene.js';

type Env = Record<string, string | undefined>;

async function visit(dotenv: Env, { paths = [ADA], clock = new ManualClock() } = {}) {
  const env = dotenv.TROUPE_DATA_DIR ? {} : { TROUPE_DATA_DIR: freshDataDir() };
  const findings = await examine({ paths, env, dotenv: dotenv as Record<string, string>, clock });
  const at = (level: string) => findings.filter((each) => each.level === level).map(({ message }) => message);
  return { findings, errors: at('error'), warnings: at('warning'), oks: at('ok') };
}

const startModel = () => forThisTest(startModelSimulator());
const saying = (pattern: RegExp) => [expect.stringMatching(pattern)];

async function onTelegram(options = {}) {
  const [model, telegram] = await Promise.all([startModel(), forThisTest(startTelegramSimulator(options))]);
  return { model, telegram, env: { ...model.env, ...telegram.env } };
}

it("warns, as start-up does, of a character file that replaces the operator's guard", async () => {
  const env = { ...(await onTelegram()).env, TROUPE_BLOCKED_WORDS: 'kraken' };
  const file = scratch({ 'eve.json': { name: 'Eve', settings: { TROUPE_BLOCKED_WORDS: 'squid' } } })(
    'eve.json',
  );
  const cure = `Remove it from ${file}, or set EVE_TROUPE_BLOCKED_WORDS`;
  expect((await visit(env, { paths: [file] })).warnings).toContainEqual(expect.stringContaining(cure));
  const { output } = await startCli([file], env);
  expect(output.stderr.split('\n').find((line) => line.includes(cure))).toContain('"level":"warn"');
});

it('passes a sound installation, asking each thing once and changing nothing', async () => {
  const { model, telegram, env } = await onTelegram();
  const discord = await forThisTest(startDiscordSimulator());
  const slack = await forThisTest(startSlackSimulator());
  const x = await forThisTest(startTwitterSimulator());
  const dataDir = join(freshDataDir(), 'data');
  const all = { ...env, ...discord.env, ...slack.env, ...x.env, TROUPE_DATA_DIR: dataDir };
  const { findings, errors, warnings } = await visit(all, { paths: [join(ADA, '..')] });

  expect([...errors, ...warnings]).toEqual([]);
  expect(new Set(findings.map(({ subject }) => subject))).toEqual(
    new Set(['database', 'model', 'discord', 'telegram', 'slack', 'twitter']),
  );
  expect(model.calls.map((call) => call.model).sort()).toEqual(['gpt-5.4-mini', 'gpt-5.4-nano']);
  const asked = ({ requests }: { requests: readonly { path: string }[] }) =>
    requests.map(({ path }) => path.split('/').at(-1)).sort();
  expect(asked(telegram)).toEqual(['getMe', 'getWebhookInfo']);
  expect(asked(slack)).toEqual(['apps.connections.open', 'auth.test']);
  expect(asked(x)).toEqual(['me']);
  expect(new Set(discord.requests.map(({ method }) => method))).toEqual(new Set(['GET']));
  expect([discord.identifies, slack.isConnected, existsSync(dataDir)]).toEqual([0, false, false]);
});

describe('credentials', () => {
  it('names a bad token as it was spelt, and never shows it', async () => {
    const { env } = await onTelegram();
    const { findings, errors } = await visit({
      ...env,
      TELEGRAM_BOT_TOKEN: '',
      TG_BOT_TOKEN: '12345:not-the-token',
    });
    expect(errors).toEqual(saying(/^Telegram refused TG_BOT_TOKEN\. .*BotFather/));
    expect(findings.find(({ level }) => level === 'error')?.settings).toEqual(['TG_BOT_TOKEN in .env']);
    expect(JSON.stringify(findings)).not.toContain('not-the-token');
  });

  it("sends nobody another's credential", async () => {
    const { model, telegram, env } = await onTelegram();
    const { errors } = await visit({
      ...env,
      TELEGRAM_BOT_TOKEN: 'sk-ant-api03-abcdefgh',
      OPENAI_API_KEY: 'xoxb-1234-abcdefgh',
    });
    expect(errors).toContainEqual(
      expect.stringMatching(/^OPENAI_API_KEY .* Slack bot token.* SLACK_BOT_TOKEN/),
    );
    expect(errors).toContainEqual(expect.stringMatching(/^TELEGRAM_BOT_TOKEN .* Anthropic key/));
    expect([...model.requests, ...telegram.requests]).toEqual([]);
  });

  it('fails a platform that has only some of its credentials', async () => {
    const { errors } = await visit({ ...(await startModel()).env, TWITTER_API_KEY: 'abcdefghij' });
    expect(errors).toEqual(saying(/until you set TWITTER_API_SECRET_KEY/));
  });

  it('gives up on a platform that hangs, and keeps what it had learnt', async () => {
    const telegram = await forThisTest(startTelegramSimulator());
    telegram.faults.inject('webhook', { kind: 'hang' });
    const clock = new ManualClock();
    const visiting = visit(telegram.env, { clock });
    await expect.poll(() => telegram.requests.map(({ path }) => path).join()).toContain('getWebhookInfo');
    await clock.advance(30_000);
    const { errors, oks } = await visiting;
    expect(errors).toContainEqual(
      expect.stringMatching(/TELEGRAM_BOT_TOKEN and TELEGRAM_API_ROOT got no answer in 30 s/),
    );
    expect(oks).toContainEqual(expect.stringContaining('is the bot @'));
  });
});

describe('platforms', () => {
  it("finds Discord's client secret, its content intent and a bot in no server", async () => {
    const discord = await forThisTest(startDiscordSimulator({ contentIntent: false }));
    const env = { ...(await startModel()).env, ...discord.env };
    const secret = await visit({ ...env, DISCORD_API_TOKEN: 'aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF' });
    expect(secret.errors).toEqual(
      saying(/DISCORD_API_TOKEN, which looks like the client secret.*Reset Token/),
    );

    discord.leaveGuild(discord.guild);
    const { errors, findings } = await visit(env);
    expect(errors).toEqual([...saying(/Message Content Intent/), ...saying(/is in no server/)]);
    expect(findings.flatMap(({ inviteLink }) => inviteLink ?? [])).toEqual([
      'https://discord.com/oauth2/authorize?client_id=1100000000000000002&scope=bot+applications.commands&permissions=274878024704',
    ]);
  });

  it("finds Telegram's privacy mode, and a webhook that is not its own", async () => {
    const { telegram, env } = await onTelegram({ privacyMode: true });
    const url = 'https://hooks.example/private-path';
    const info = (extra = {}) =>
      telegram.faults.inject('webhook', {
        kind: 'respond',
        status: 200,
        body: { ok: true, result: { url, has_custom_certificate: false, pending_update_count: 3, ...extra } },
      });
    info();
    const { errors, warnings } = await visit(env);
    expect(warnings).toEqual(saying(/privacy mode.*\/setprivacy/));
    expect(errors).toEqual(saying(/^A webhook at hooks\.example takes the messages of TELEGRAM_BOT_TOKEN/));

    const own = { ...env, TELEGRAM_WEBHOOK_URL: url, TELEGRAM_WEBHOOK_SECRET: 'a-good-secret' };
    info();
    expect((await visit(own)).errors).toEqual([]);
    info({ last_error_date: Math.floor(Date.now() / 1000) + 3600, last_error_message: 'Connection refused' });
    expect((await visit(own)).errors).toEqual(saying(/TELEGRAM_WEBHOOK_URL \(Connection refused\)/));
  });

  it('bears with a proxy that serves only what the bot needs', async () => {
    const { telegram, env } = await onTelegram();
    const discord = await forThisTest(startDiscordSimulator());
    discord.faults.inject('identify', { kind: 'refuse' });
    telegram.faults.inject('webhook', { kind: 'refuse' });
    const found = await visit({ ...env, ...discord.env });
    expect(found).toMatchObject({ errors: [], warnings: saying(/whether TELEGRAM_BOT_TOKEN has a webhook/) });
  });

  it("finds Slack's missing scopes and a bad app token", async () => {
    const slack = await forThisTest(startSlackSimulator({ scopes: ['app_mentions:read', 'users:read'] }));
    const { errors } = await visit({
      ...(await startModel()).env,
      ...slack.env,
      SLACK_APP_TOKEN: 'xapp-1-wrong',
    });
    expect(errors).toEqual([
      ...saying(/^SLACK_BOT_TOKEN lacks channels:history, .*chat:write.*reinstall/),
      ...saying(/SLACK_APP_TOKEN \(invalid_auth\).*connections:write/),
    ]);
  });

  it('finds a read-only X app, and an empty X account', async () => {
    const x = await forThisTest(startTwitterSimulator({ readOnly: true }));
    const env = { ...(await startModel()).env, ...x.env };
    expect((await visit(env)).errors).toEqual(saying(/^TWITTER_ACCESS_TOKEN may only read/));
    expect((await visit({ ...env, TWITTER_DRY_RUN: 'true' })).errors).toEqual([]);
    x.setOutOfCredit(true);
    expect((await visit(env)).errors).toEqual(saying(/^TWITTER_API_KEY .*out of credit/));
  });
});

it('tells a wrong key, an unknown model and an empty account apart', async () => {
  const { model, env: usual } = await onTelegram();
  const env = { ...usual, LARGE_OPENAI_MODEL: 'gpt-nine' };
  const refuse = (status: number, code: string) =>
    model.faults.inject('chat', { kind: 'respond', status, body: { error: { message: 'No.', code } } });
  const wrong = await visit({ ...env, OPENAI_API_KEY: '', OPENAI_KEY: 'sk-a-wrong-key' });
  expect(wrong.errors).toEqual(saying(/refused the key\. Check OPENAI_KEY,/));
  refuse(404, 'model_not_found');
  expect((await visit(env)).errors).toEqual(
    saying(/gpt-nine .* not found.* named by LARGE_OPENAI_MODEL in \.env/),
  );
  refuse(429, 'insufficient_quota');
  expect((await visit(env)).errors).toEqual(saying(/no credit left.* OPENAI_API_KEY/));
});

describe('who can be heard', () => {
  it.each([
    [
      { TROUPE_ALLOWED_PEOPLE: 'telegram:7', TROUPE_DENIED_PEOPLE: 'telegram:7' },
      /^Nobody .*TROUPE_DENIED_PEOPLE/,
    ],
    [{ TROUPE_ALLOWED_PEOPLE: 'telegram:maria' }, /^Nobody .* by id or @handle/],
    [
      { TROUPE_ALLOWED_ROOMS: 'telegram:general', TROUPE_DIRECT_CHATS: 'off' },
      /TROUPE_ALLOWED_ROOMS.*TROUPE_DIRECT_CHATS/,
    ],
    [{ TROUPE_DIRECT_CHATS: 'pairing', TROUPE_OPERATORS: 'discord:7' }, /TROUPE_DIRECT_CHATS.* no operator/],
    [{ TROUPE_TOOL_POLICY: '{"*":{"approval":true}}' }, /TROUPE_TOOL_POLICY.* no operator/],
  ])('fails %j', async (lists, finding) => {
    expect((await visit({ ...(await onTelegram()).env, ...lists })).errors).toEqual(saying(finding));
  });

  it('passes lists that admit someone, and counts an operator whom a code appointed', async () => {
    const dataDir = freshDataDir();
    const env = {
      ...(await onTelegram()).env,
      TROUPE_DATA_DIR: dataDir,
      TROUPE_NEW_GROUPS: 'approve',
      TROUPE_ALLOWED_PEOPLE: 'telegram:@maria',
      TROUPE_ALLOWED_ROOMS: 'telegram:-100123/4,discord:general',
    };
    const store = await openStore({ dataDir }, silentLogger());
    await issueOperatorCode(store, { via: 'cli' }, Date.now());
    expect(await visit(env)).toMatchObject({ errors: [], warnings: saying(/send it your code/) });
    await new OperatorRepository(store.session).add('telegram:7', Date.now());
    expect(await visit(env)).toMatchObject({ errors: [], warnings: [] });
    await store.close();
  });
});

const FROM_THE_FUTURE = (table: string) =>
  `INSERT INTO ${table} (id, checksum, migration_name) VALUES ('1', '1', '9999_future')`;

describe('a SQLite database', () => {
  it('is refused if it is too new, damaged, or where no folder can be', async () => {
    const dataDir = freshDataDir();
    const store = await openStore({ dataDir }, silentLogger());
    await store.database.execute(FROM_THE_FUTURE('_prisma_migrations'), []);
    await store.close();
    expect((await visit({ TROUPE_DATA_DIR: dataDir })).errors).toEqual(
      saying(/newer release.*TROUPE_DATA_DIR/),
    );
    const underFile = join(dataDir, 'troupe.db', 'data');
    expect((await visit({ TROUPE_DATA_DIR: underFile })).errors).toEqual(
      saying(/is a file.*TROUPE_DATA_DIR/),
    );
    const damaged = freshDataDir();
    writeFileSync(join(damaged, 'troupe.db'), 'Not a database at all. '.repeat(50));
    expect((await visit({ TROUPE_DATA_DIR: damaged })).errors).toEqual(
      saying(/not a database.*TROUPE_DATA_DIR/),
    );
    expect(readdirSync(damaged)).toEqual(['troupe.db']);
  });

  it('is left as it is, with the log that a crash left beside it', async () => {
    const [live, crashed] = [freshDataDir(), join(freshDataDir(), 'my 100% data?')];
    const store = await openStore({ dataDir: live }, silentLogger());
    cpSync(live, crashed, { recursive: true });
    await store.close();
    const bytes = () =>
      ['troupe.db', 'troupe.db-wal'].map((file) => readFileSync(join(crashed, file), 'base64'));
    const before = bytes();
    expect((await visit({ TROUPE_DATA_DIR: crashed })).oks).toEqual(saying(/is up to date/));
    expect(bytes()).toEqual(before);
  });

  it.skipIf(process.getuid?.() === 0)('is refused in a folder that may not be written', async () => {
    const dataDir = freshDataDir();
    chmodSync(dataDir, 0o500);
    expect((await visit({ TROUPE_DATA_DIR: dataDir })).errors).toEqual(saying(/EACCES.*TROUPE_DATA_DIR/));
  });
});

describeOnPostgres('a PostgreSQL database', () => {
  it('is left empty, and is refused if it is missing, too new or read-only', async () => {
    const url = await freshDatabaseUrl();
    expect((await visit({ POSTGRES_URL: url })).oks).toEqual(saying(/will be made at the first start/));
    expect(await onPostgres("SELECT 1 FROM pg_namespace WHERE nspname = 'troupe'", url)).toEqual([]);
    const missing = new URL(url);
    missing.pathname += '_not';
    expect((await visit({ POSTGRES_URL: missing.href })).errors).toEqual(saying(/Check POSTGRES_URL, /));

    await (await openStore({ url }, silentLogger())).close();
    expect((await visit({ POSTGRES_URL: url })).oks).toEqual(saying(/is up to date/));
    await onPostgres(FROM_THE_FUTURE('troupe._prisma_migrations'), url);
    expect((await visit({ POSTGRES_URL: url })).errors).toEqual(saying(/newer release.*POSTGRES_URL/));
    await onPostgres(
      `ALTER DATABASE ${new URL(url).pathname.slice(1)} SET default_transaction_read_only = on`,
    );
    expect((await visit({ POSTGRES_URL: url })).errors).toEqual(saying(/it is read-only/));
  });
});
