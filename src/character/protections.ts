import type { Entry } from '../config/layers.js';
import { SETTINGS, type SettingName, settingNameOf } from '../config/table/index.js';
import { asText, isPlaceholder } from '../config/values.js';

/** Whether a character's value may allow something that the operator's does not. Both are parsed. */
type Loosens = (own: unknown, operators: unknown) => boolean;

const itemsOf = (value: unknown): unknown[] => [value].flat();
const adds: Loosens = (own, operators) => itemsOf(own).some((item) => !itemsOf(operators).includes(item));
const drops: Loosens = (own, operators) => adds(operators, own);
const differs: Loosens = (own, operators) => adds(own, operators) || drops(own, operators);
/** `true` counts as more than `false`. */
const raises: Loosens = (own, operators) => Number(own) > Number(operators);
const lowers: Loosens = (own, operators) => raises(operators, own);
const climbs =
  (...strictestFirst: unknown[]): Loosens =>
  (own, operators) =>
    strictestFirst.indexOf(own) > strictestFirst.indexOf(operators);

const CHAT_PLATFORMS = ['DISCORD', 'TELEGRAM', 'SLACK'] as const;
const ONLY_MENTIONS = CHAT_PLATFORMS.map((each) => `${each}_SHOULD_RESPOND_ONLY_TO_MENTIONS` as const);
const PLATFORMS_ROOMS = ['CHANNEL_IDS', 'SLACK_CHANNEL_IDS', 'TELEGRAM_ALLOWED_GROUP_IDS'] as const;
const ONLY_LISTED_GROUPS = 'TELEGRAM_SHOULD_ONLY_JOIN_IN_ALLOWED_GROUPS';

/** What protects a bot, yet is a character's to set. Those that it can only tighten are in config/safeguards.ts. */
const PROTECTIONS: readonly [Loosens, readonly SettingName[]][] = [
  // An allow list binds only the platforms that it names, so a shorter one can open a whole platform.
  [
    differs,
    ['TROUPE_ALLOWED_WORLDS', 'TROUPE_ALLOWED_ROOMS', 'TROUPE_ALLOWED_PEOPLE', 'TWITTER_TARGET_USERS'],
  ],
  [differs, [...PLATFORMS_ROOMS, 'TELEGRAM_ALLOWED_CHATS', 'DISCORD_LISTEN_CHANNEL_IDS']],
  [differs, ['TROUPE_ALLOWED_LINK_HOSTS', 'TROUPE_BLOCKED_WORDS', 'TROUPE_TIME_ZONE']],
  [differs, ['TROUPE_OPERATORS', 'TROUPE_OPERATOR_ROOM', 'SLACK_SIGNING_SECRET', 'TELEGRAM_WEBHOOK_SECRET']],
  [drops, ['TROUPE_DENIED_WORLDS', 'TROUPE_DENIED_ROOMS', 'TROUPE_DENIED_PEOPLE']],
  [
    adds,
    ['TROUPE_DIRECT_CHAT_PEOPLE', 'TROUPE_TOOLKITS', 'ALWAYS_RESPOND_CHANNELS', 'ALWAYS_RESPOND_SOURCES'],
  ],
  [climbs('off', 'listed', 'pairing', 'open'), ['TROUPE_DIRECT_CHATS']],
  [climbs('approve', 'open'), ['TROUPE_NEW_GROUPS']],
  [climbs('off', 'voice', 'always'), ['TROUPE_SPOKEN_REPLIES']],
  [lowers, [...ONLY_MENTIONS, ONLY_LISTED_GROUPS, 'CHECK_SHOULD_RESPOND', 'DISABLE_IMAGE_DESCRIPTION']],
  [lowers, CHAT_PLATFORMS.map((each) => `${each}_SHOULD_IGNORE_BOT_MESSAGES` as const)],
  [lowers, CHAT_PLATFORMS.map((each) => `${each}_SHOULD_IGNORE_DIRECT_MESSAGES` as const)],
  [lowers, ['TWITTER_POST_INTERVAL', 'TWITTER_POST_INTERVAL_MIN', 'TWITTER_POST_INTERVAL_MAX']],
  [
    raises,
    ['TROUPE_ALLOW_CROWD_MENTIONS', 'TROUPE_LINK_PREVIEWS', 'TROUPE_GENERATE_IMAGES', 'ENABLE_AUTONOMY'],
  ],
  [raises, ['TWITTER_ENABLE_POST', 'TWITTER_ENABLE_REPLIES', 'TWITTER_POST_IMMEDIATELY']],
  [raises, ['TWITTER_MAX_THREAD_POSTS', 'TWITTER_POST_IMAGE_CHANCE', 'TROUPE_APPROVAL_HOURS']],
  [raises, ['TROUPE_MAX_FILE_MB', 'TROUPE_MAX_FILES_PER_TURN', 'TROUPE_MAX_FILE_CHARS']],
  [raises, ['MAX_MULTISTEP_ITERATIONS', 'TROUPE_REMINDERS_PER_PERSON']],
  [
    (own, operators) => operators !== 0 && (own === 0 || raises(own, operators)),
    ['TROUPE_USER_TURNS_PER_MINUTE'],
  ],
];

/** Settings that loosen others without replacing them: lists that are joined, exceptions, and the like. */
const WORKS_ROUND: Partial<Record<SettingName, readonly SettingName[]>> = {
  TROUPE_ALLOWED_ROOMS: [...PLATFORMS_ROOMS, ONLY_LISTED_GROUPS],
  CHANNEL_IDS: ['TROUPE_ALLOWED_ROOMS'],
  SLACK_CHANNEL_IDS: ['TROUPE_ALLOWED_ROOMS'],
  TELEGRAM_ALLOWED_GROUP_IDS: ['TROUPE_ALLOWED_ROOMS', ONLY_LISTED_GROUPS],
  DISCORD_LISTEN_CHANNEL_IDS: ['CHANNEL_IDS'],
  TROUPE_ALLOWED_PEOPLE: ['TWITTER_TARGET_USERS'],
  TWITTER_TARGET_USERS: ['TROUPE_ALLOWED_PEOPLE'],
  TROUPE_DIRECT_CHAT_PEOPLE: ['TROUPE_DIRECT_CHATS'],
  CHECK_SHOULD_RESPOND: ONLY_MENTIONS,
  ALWAYS_RESPOND_CHANNELS: ONLY_MENTIONS,
  ALWAYS_RESPOND_SOURCES: ONLY_MENTIONS,
  TROUPE_TIME_ZONE: ['TWITTER_QUIET_HOURS'],
  TWITTER_POST_INTERVAL_MIN: ['TWITTER_POST_INTERVAL'],
};

/** The operator's entry that a character's value, which is in force, replaces or works round, if it may allow more. */
export function loosenedBy(name: SettingName, own: Entry, entries: readonly Entry[]): Entry | undefined {
  const operators = (wanted: SettingName): Entry | undefined =>
    entries.find(
      ({ key, origin, value }) =>
        origin !== 'character' && settingNameOf(key) === wanted && !isPlaceholder(value),
    );
  const replaced = operators(name);
  if (replaced) {
    const [loosens] = PROTECTIONS.find(([, names]) => names.includes(name)) ?? [];
    return loosens?.(parsed(name, own), parsed(name, replaced)) ? replaced : undefined;
  }
  if (isDefault(name, own)) return undefined;
  return (WORKS_ROUND[name] ?? []).flatMap((other) => {
    const entry = operators(other);
    return entry && !isDefault(other, entry) ? entry : [];
  })[0];
}

function parsed(name: SettingName, { value }: Entry): unknown {
  return SETTINGS[name].parse(asText(value));
}

function isDefault(name: SettingName, entry: Entry): boolean {
  return !differs(parsed(name, entry), SETTINGS[name].default);
}
