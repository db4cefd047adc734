import type { Cue, Reason, TraceStatus } from '../../core/trace.js';

/** A reason, with the setting or command behind it if the access rules gave it. */
export interface Explanation extends Reason {
  status: TraceStatus;
  rule?: string;
}

type Entry = Omit<Explanation, 'code'>;

const entry =
  (status: TraceStatus) =>
  (text: string, cure?: string): Entry => ({ status, text, ...(cure && { cure }) });
const answered = entry('answered');
const quiet = entry('quiet');
const waiting = entry('waiting');
const failed = entry('failed');
const refused = (rule: string, text: string, cure: string): Entry => ({
  status: 'refused',
  rule,
  text,
  cure,
});
const denied = (what: string, rule: string): Entry =>
  refused(rule, `Its ${what} is on a deny list.`, `Take the entry out of ${rule}.`);
const unlisted = (what: string, rule: string, others = ''): Entry =>
  refused(rule, `Its ${what} is not on the allow list.`, `Add the ${what} to ${rule}${others}.`);
const RETRY = 'Mend the cause, then run "troupe failures --retry all".';
const APPROVE = 'Send the bot /approve with the code that it gave the operators.';

/** Why the access rules shut a message out. The codes are stored, so one may be added but never changed. */
const REFUSALS = {
  denied_person: denied('author', 'TROUPE_DENIED_PEOPLE'),
  unlisted_person: unlisted('author', 'TROUPE_ALLOWED_PEOPLE', ', or on X to TWITTER_TARGET_USERS'),
  denied_room: denied('room', 'TROUPE_DENIED_ROOMS'),
  unlisted_room: unlisted(
    'room',
    'TROUPE_ALLOWED_ROOMS',
    ", or to the platform's own list: CHANNEL_IDS, SLACK_CHANNEL_IDS or TELEGRAM_ALLOWED_GROUP_IDS",
  ),
  unlisted_chat: unlisted('chat', 'TELEGRAM_ALLOWED_CHATS'),
  denied_world: denied('server or group', 'TROUPE_DENIED_WORLDS'),
  unlisted_world: unlisted('server or group', 'TROUPE_ALLOWED_WORLDS'),
  direct_chats_off: refused(
    'TROUPE_DIRECT_CHATS',
    'Direct chats are turned off.',
    "Change TROUPE_DIRECT_CHATS, or the platform's SHOULD_IGNORE_DIRECT_MESSAGES setting.",
  ),
  direct_chat_unlisted: unlisted('author', 'TROUPE_DIRECT_CHAT_PEOPLE'),
  needs_pairing: refused('TROUPE_DIRECT_CHATS', 'Its author had not been let in by an operator.', APPROVE),
  group_not_approved: refused('TROUPE_NEW_GROUPS', 'Its group had not been let in by an operator.', APPROVE),
  blocked: refused('/block', 'Its author was blocked.', 'A moderator can lift that with /unblock.'),
  opted_out: refused(
    'opt-out',
    'Its author asked for no more replies.',
    'Only they can undo that, by writing "start" to the bot.',
  ),
} satisfies Record<string, Entry>;

export type RefusalCode = keyof typeof REFUSALS;

export const REASONS = {
  ...REFUSALS,
  access_changed: refused(
    'access lists',
    'The access lists changed while it waited, and now shut it out.',
    'Check the allow and deny lists.',
  ),
  addressed: answered('The bot was spoken to, or answers everything there.'),
  joined_in: answered('The bot follows the room, and the model chose to join in.'),
  command: entry('command')('It was a command, and it was run.'),
  command_refused: entry('command')(
    'It was a command that its author may not use there.',
    'Operators are listed in TROUPE_OPERATORS.',
  ),
  unknown_command: quiet('It was a command that this version does not have.', '/help lists the commands.'),
  not_addressed: quiet(
    'Nobody spoke to the bot, and it does not follow the room.',
    'Mention it, reply to it or open with its name. After /follow it joins in unasked.',
  ),
  muted: quiet('The bot was muted there.', 'A moderator can send /unmute.'),
  listen_only: quiet('The bot only listens there.', 'Take the channel out of DISCORD_LISTEN_CHANNEL_IDS.'),
  from_bot: quiet(
    'A bot wrote it.',
    "To answer bots, set the platform's SHOULD_IGNORE_BOT_MESSAGES to false.",
  ),
  exchange_cap: quiet('Its author may be a bot, and has had all the answers that one gets in a day.'),
  bot_left: quiet('The bot had been removed or blocked there.', 'Add it again.'),
  too_old: quiet(
    'It was too old by the time that the bot could answer.',
    "Check this machine's clock, or raise TROUPE_MAX_GROUP_AGE_MINUTES or TROUPE_MAX_DIRECT_AGE_MINUTES.",
  ),
  before_restore: quiet('It was said before a backup was restored, and may have been answered then.'),
  over_turn_limit: quiet('Its author was asking too often.', 'Raise TROUPE_USER_TURNS_PER_MINUTE.'),
  over_command_limit: quiet('Its author was sending commands too often.', 'Send it again in a minute.'),
  over_budget: quiet('A spending limit was reached.', 'Raise the limit, or wait until it resets.'),
  chose_silence: quiet('It had a turn, which ended with nothing to say.'),
  withheld: quiet(
    'An output guard stopped the answer.',
    'See TROUPE_BLOCKED_WORDS and TROUPE_ALLOWED_LINK_HOSTS.',
  ),
  reply_held: quiet(
    'The answer was held for an operator, and has not gone out.',
    '"troupe audit" shows the decisions.',
  ),
  not_sent: quiet(
    'The answer was written but not sent, as in a dry run or after an opt-out.',
    '"troupe approvals" lists what a dry run kept back.',
  ),
  stopped: quiet('It was stopped before it was answered, by /stop or an erasure.'),
  deleted: quiet('It has been deleted on the platform.'),
  forgotten: quiet('It has been erased, with the person whom it concerned.'),
  queued: waiting(
    'It waits for its turn.',
    'If it stays so, check that the gateway runs and its account is connected.',
  ),
  running: waiting('Its turn has begun, and has not ended.'),
  awaiting_approval: waiting(
    'A tool call or the answer waits for an operator.',
    'Decide with "troupe approvals".',
  ),
  being_delivered: waiting('The answer is written, and waits to be delivered.'),
  not_delivered: failed('The answer was written, but could not be delivered.', RETRY),
  failed: failed('No answer could be made.', RETRY),
} satisfies Record<string, Entry>;

const TEXT_BY_CUE: Record<Cue, string> = {
  direct: 'It was said in a direct chat.',
  reply: 'It was a reply to the bot.',
  mention: 'It mentioned the bot.',
  name: "It opened with the character's name.",
  everything: 'The bot answers everything there.',
  overheard: REASONS.joined_in.text,
};

type Code = keyof typeof REASONS;

/** From what the inbox stores. */
const OUTCOMES = {
  answered: 'addressed',
  command: 'command',
  'command refused': 'command_refused',
  'unknown command': 'unknown_command',
  'access denied': 'access_changed',
  blocked: 'blocked',
  'its author asked for no replies': 'opted_out',
  'not addressed': 'not_addressed',
  muted: 'muted',
  'listen-only room': 'listen_only',
  'written by a bot': 'from_bot',
  'exchange cap reached': 'exchange_cap',
  'the bot is no longer there': 'bot_left',
  'too old': 'too_old',
  'said before a restore': 'before_restore',
  'over the turn limit': 'over_turn_limit',
  'over the command limit': 'over_command_limit',
  'over budget': 'over_budget',
  'kept quiet': 'chose_silence',
  'withheld by an output guard': 'withheld',
  'held for approval': 'reply_held',
  stopped: 'stopped',
  erased: 'stopped',
  deleted: 'deleted',
  forgotten: 'forgotten',
} satisfies Record<string, Code>;

export type Outcome = keyof typeof OUTCOMES;

/** A command leaves no memory, so its name follows its outcome. */
export function commandOutcome(outcome: Outcome, name: string): string {
  return `${outcome} /${name}`;
}

export function splitOutcome(stored = ''): { outcome: string; commandName?: string } {
  const [, outcome = stored, commandName] = /^(.*) \/([a-z]+)$/.exec(stored) ?? [];
  return { outcome, commandName };
}

export interface Standing {
  state: 'pending' | 'held' | 'done' | 'failed' | 'refused';
  outcome?: string;
  cue?: Cue;
  isRunning?: boolean;
  awaitsApproval?: boolean;
  /** The states of its turn's parts in the outbox. */
  partStates?: readonly string[];
}

export function explain(standing: Standing): Explanation {
  const code = codeOf(standing);
  // A newer node may have stored an outcome that this one does not know.
  if (!code) return { code: 'other', ...quiet(`It was left alone: ${standing.outcome}.`) };
  const cue = REASONS[code].status === 'answered' && standing.cue;
  return { code, ...REASONS[code], ...(cue && { cue, text: TEXT_BY_CUE[cue] ?? REASONS[code].text }) };
}

function codeOf({
  state,
  outcome = '',
  cue,
  isRunning,
  awaitsApproval,
  partStates = [],
}: Standing): Code | undefined {
  if (state === 'refused') return outcome in REFUSALS ? (outcome as Code) : undefined;
  if (state === 'pending') return isRunning ? 'running' : 'queued';
  if (state === 'held') return 'awaiting_approval';
  if (state === 'failed') return 'failed';
  const code: Code | undefined = OUTCOMES[splitOutcome(outcome).outcome as Outcome];
  if (code === 'reply_held' && awaitsApproval) return 'awaiting_approval';
  const isSent = partStates.includes('sent');
  if (code !== 'addressed' && !(code === 'reply_held' && partStates.length > 0)) return code;
  if (partStates.includes('failed')) return 'not_delivered';
  if (partStates.includes('pending') || partStates.includes('sending')) return 'being_delivered';
  if (partStates.length > 0 && !isSent) return 'not_sent';
  return cue === 'overheard' ? 'joined_in' : 'addressed';
}
