import type { ChatAddress, LocalFile, Place } from '../core/chat.js';
import type { Clock } from '../core/clock.js';
import { TroupeError } from '../core/errors.js';
import type { TextLimits, TextPart } from '../format/types.js';
import type { Abilities } from './abilities.js';
import type { InboundEvent } from './events.js';

/**
 * One bot account on one platform. A connector translates and decides nothing: order, duplicates,
 * retries and reconnecting are the gateway's. Making one does no I/O.
 */
export interface Connector extends Abilities {
  /** A room's `source`, such as `discord`. */
  readonly source: string;
  readonly limits: ConnectorLimits;

  /**
   * Asks whose credentials these are, and keeps `host`. It opens no connection, because every node calls
   * it. Once it has resolved, `send` and the abilities work whether or not the connector is started.
   */
  identify(host: ConnectorHost, signal: AbortSignal): Promise<BotIdentity>;

  /**
   * Begins to receive, and resolves once that is under way. One node calls it at a time, and again after
   * `stop`. What was said while nobody listened reaches the host before anything newer from the same chat.
   */
  start(signal: AbortSignal): Promise<void>;

  /** Safe at any moment, during `start` and without one too. Never rejects. */
  stop(): Promise<void>;

  /** Makes one attempt, with the SDK's own resending off, and gives up when `signal` aborts. */
  send(message: OutgoingMessage, signal: AbortSignal): Promise<SendOutcome>;
}

export interface ConnectorLimits {
  text: TextLimits;
  /** A reply has to fit one message, because the platform allows only one. */
  singleMessageReplies?: boolean;
  /** An answer to a top-level message goes in a thread whose id is that message's. */
  repliesOpenThreads?: boolean;
  /** The shortest gap between two edits of one message. */
  editIntervalMs?: number;
  /** How long one sign of typing lasts. */
  typingLastsMs?: number;
  maxUploadBytes?: number;
}

export interface BotIdentity {
  /** Stays the same when the token is replaced. Rooms and messages are filed under it. */
  id: string;
  name: string;
  username?: string;
}

interface LogEntry {
  (message: string): void;
  /** Give a failure as `{ err }`. */
  (fields: object, message: string): void;
}

/** The gateway's log. It strikes out the secrets that it knows. */
export type ConnectorLogger = Record<'debug' | 'info' | 'warn' | 'error', LogEntry>;

/** What the gateway offers a connector. */
export interface ConnectorHost {
  readonly logger: ConnectorLogger;
  readonly clock: Clock;

  /**
   * Stores the events in order, with the cursor, all or nothing. Repeats are harmless. Acknowledge only
   * after it resolves. If it rejects nothing was stored: get the events again, and let no later one overtake.
   * The bot's own messages are never passed on.
   */
  receive(events: readonly InboundEvent[], cursor?: string): Promise<void>;

  /** The last cursor given to `receive`. Absent on the account's very first start. */
  cursor(): Promise<string | undefined>;

  /** The chats that have had a message since `since`, for catching up where they cannot be listed. */
  knownChats(since: number): Promise<KnownChat[]>;

  /** Call it whenever the truth changes. After `lost` or `failed`, the gateway calls `stop`. */
  report(report: ConnectionReport): void;
}

export interface KnownChat {
  place: Place;
  /** The newest message stored from it. */
  lastMessageId?: string;
  lastMessageAt: number;
}

export type ConnectionReport =
  /** The platform has answered, and nothing has gone wrong since. */
  | { state: 'connected' }
  /** Receiving, but not everything. */
  | { state: 'degraded'; reason: string }
  /** Not receiving, and the connector is mending that by itself. */
  | { state: 'reconnecting'; reason: string }
  /** Not receiving. The gateway starts it again after a pause. */
  | { state: 'lost'; reason: string; retryAfterMs?: number }
  /** Only the operator can mend it. The reason names the setting and the cure. */
  | { state: 'failed'; reason: string };

/** Thrown by `identify` and `start`. Any other error counts as a passing one. */
export class ConnectorError extends TroupeError {
  override name = 'ConnectorError';
  /** Trying again cannot help. The message names the setting and the cure. */
  readonly permanent: boolean;
  readonly retryAfterMs: number | undefined;

  constructor(message: string, options: ErrorOptions & { permanent?: boolean; retryAfterMs?: number } = {}) {
    super('CONNECTOR_ERROR', message, options);
    this.permanent = options.permanent ?? false;
    this.retryAfterMs = options.retryAfterMs;
  }
}

export interface OutgoingMessage {
  /** A UUID, the same on every attempt. Nonces and tags are made from it. */
  key: string;
  /** Absent for a post on the account's own timeline. */
  to?: ChatAddress;
  /** Its text is empty only when there are files. */
  body: TextPart;
  files?: LocalFile[];
  /** The message to point at. If that is gone, send without the pointer where the platform allows. */
  replyTo?: string;
  /** From the event that this answers. */
  replyHandle?: string;
  /** Shown under the text, where the platform has buttons. A press comes back as a `ClickEvent`. */
  buttons?: readonly Button[];
  /** The opening of a reply that will grow through `editing`. */
  isDraft?: boolean;
  /** Crowd and role mentions may notify. Off unless the operator turned it on. */
  allowCrowdMentions?: boolean;
  linkPreviews?: boolean;
}

export interface Button {
  label: string;
  /** At most 64 bytes, which is Telegram's limit. */
  value: string;
}

export type SendOutcome =
  /** `messageId` is absent only where the platform confirms without giving one. */
  | { status: 'delivered'; messageId?: string }
  /** Certainly not delivered. `scope` is what the platform throttled. */
  | { status: 'retry'; reason: string; afterMs?: number; scope?: 'chat' | 'account' }
  /** Certainly not delivered, and sending the same again will not help. */
  | { status: 'refused'; reason: string; cause?: RefusalCause }
  /** It may have arrived: a timeout, a broken connection, or a 5xx. */
  | { status: 'unknown'; reason: string };

/** `markup`: plain text may pass. `gone`: the message to edit or remove no longer exists. */
export type RefusalCause = 'markup' | 'gone';
