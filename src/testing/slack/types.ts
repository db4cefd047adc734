import type { Clicking } from '../buttons.js';
import type {
  PlatformSimulator,
  SayOptions,
  SimChat,
  SimChatKind,
  SimMessage,
  SimUser,
} from '../platform.js';
import type { Ephemeral, SessionStatus } from './chat-methods.js';
import type { DisconnectReason } from './socket-mode.js';
import type { Json, UserTraits } from './workspace.js';

export interface SlackSimulatorOptions {
  bot?: { name: string; username: string };
  /** With `http`, `env` holds a signing secret and no app token, and events go to `deliverTo`'s URL. */
  transport?: 'socket' | 'http';
  /** The bot token's scopes. All of them by default. */
  scopes?: readonly string[];
  /** Whether the app may show a session status. It may by default. */
  isAgent?: boolean;
  /** Slack's own timetable by default: at once, after a minute, after five more. */
  retryDelaysMs?: readonly number[];
  ackTimeoutMs?: number;
  /** The most items on one page of a list. */
  pageSize?: number;
}

export interface SlackChatOptions {
  with?: SimUser;
  parent?: SimChat;
  name?: string;
  /** What a `group` is. A public channel by default. */
  type?: 'channel' | 'group' | 'mpim';
  /** Shared with another organisation. */
  isShared?: boolean;
}

export interface SlackSayOptions extends SayOptions {
  /** The text is already in Slack's markup, such as `<@U1>`, and is not escaped. */
  isMarkup?: boolean;
  /** A thread reply that is also sent to the channel. */
  broadcast?: boolean;
  /** Backdates it, in milliseconds since 1970. It is then in history only. */
  at?: number;
}

/** Beyond the common ones, faults take `remove`, `lookup`, `list`, `open`, `upload` and `download`. */
export interface SlackSimulator extends PlatformSimulator, Clicking {
  readonly ephemerals: readonly Ephemeral[];
  readonly statuses: readonly SessionStatus[];
  /** Events, commands and clicks that the app has not acknowledged in time. */
  readonly unacknowledged: number;
  /** Every scope that a call has needed. */
  readonly scopesUsed: ReadonlySet<string>;

  /** A person with the same id, seen again with other traits. */
  changeUser(user: SimUser, traits: UserTraits): void;
  addUser(name: string, traits?: UserTraits): SimUser;
  /** A new `thread` grows from an hour-old message, for which no event is raised. */
  openChat(kind: SimChatKind, options?: SlackChatOptions): SimChat;
  /** `replyTo` answers in that message's thread. */
  say(chat: SimChat, from: SimUser, text: string, options?: SlackSayOptions): SimMessage;
  /** Adds a link preview, which Slack announces as a change to the message. */
  unfurl(message: SimMessage): void;
  /** Types the app's slash command, followed by `text`. */
  command(chat: SimChat, from: SimUser, text: string): void;
  inviteBot(chat: SimChat, by: SimUser): void;
  removeBot(chat: SimChat, by: SimUser): void;
  revokeToken(): void;
  /** Sends any event, as it is. */
  raise(event: Json): void;
  /** Makes at once the retries that are waiting for their time. */
  retryNow(): void;
  sendDisconnect(reason: DisconnectReason): void;
  /** Sets the Request URL, which has to pass Slack's challenge first. */
  deliverTo(url: string): Promise<void>;
}
