import type { LocalFile } from '../../core/chat.js';
import type { SimChat, SimMessage, SimUser } from '../platform.js';

export const TEAM = { id: 'T0TROUPE', name: 'Troupe Test', domain: 'troupe-test' };
export const APP_ID = 'A0NOVA';

export type Json = Record<string, unknown>;

export interface UserTraits {
  /** A workspace admin. */
  moderator?: boolean;
  isBot?: boolean;
  guest?: boolean;
  /** A member of another organisation, met in a shared channel. */
  outsider?: boolean;
}

export interface Channel {
  id: string;
  type: 'channel' | 'group' | 'im' | 'mpim';
  name?: string;
  /** The person, in a direct chat. */
  userId?: string;
  isShared: boolean;
  hasBot: boolean;
  /** Oldest first, thread replies included. */
  posts: Post[];
}

export interface Post {
  /** The live view that a test holds. */
  message: SimMessage;
  channel: Channel;
  fileIds: string[];
  /** Further fields of the message on the wire, such as `metadata` and `edited`. */
  extra: Json;
}

export interface Draft {
  author: SimUser;
  text: string;
  threadTs?: string;
  fileIds?: string[];
  extra?: Json;
  /** Backdates it, in milliseconds since 1970. */
  at?: number;
}

/** Ends a Web API call with `ok: false`. */
export class Refusal extends Error {}

/** A refusal that a correct client never earns. */
export class Violation extends Refusal {}

/** The people, channels, messages and files of one workspace. */
export class Workspace {
  readonly users = new Map<string, SimUser & UserTraits>();
  readonly channels = new Map<string, Channel>();
  readonly files = new Map<string, LocalFile>();
  readonly bot: SimUser;
  /** Where files and response URLs are served. Known once the server listens. */
  origin = '';
  #serial = 0;
  #lastMicros = 0;

  constructor({ name, username }: Omit<SimUser, 'id'>) {
    this.bot = { id: 'U0NOVA', name, username };
    this.users.set(this.bot.id, { ...this.bot, isBot: true });
  }

  nextId(prefix: string): string {
    return `${prefix}${String(++this.#serial).padStart(8, '0')}`;
  }

  /** Never the same twice. Of one width, so that they sort as text. */
  nextTs(at?: number): string {
    this.#lastMicros = Math.max(this.#lastMicros + 1, Date.now() * 1000);
    const micros = String(at === undefined ? this.#lastMicros : at * 1000 + (++this.#serial % 1000));
    return `${micros.slice(0, -6)}.${micros.slice(-6)}`;
  }

  addUser(name: string, traits: UserTraits = {}): SimUser {
    const user = { id: this.nextId('U'), name, username: name.toLowerCase().replace(/\s+/g, '.') };
    this.users.set(user.id, { ...user, ...traits });
    return user;
  }

  addChannel(details: Pick<Channel, 'type' | 'name' | 'userId'> & { isShared?: boolean }): Channel {
    const id = this.nextId(details.type === 'im' ? 'D' : 'C');
    const channel = { ...details, id, isShared: details.isShared ?? false, hasBot: true, posts: [] };
    this.channels.set(id, channel);
    return channel;
  }

  directChannel(userId: string): Channel {
    const existing = [...this.channels.values()].find((channel) => channel.userId === userId);
    return existing ?? this.addChannel({ type: 'im', userId });
  }

  /** A channel that the bot can see. Private ones are hidden from those outside them. */
  channel(id: string | undefined): Channel {
    const channel = this.channels.get(id ?? '');
    if (!channel || (!channel.hasBot && channel.type !== 'channel')) throw new Refusal('channel_not_found');
    return channel;
  }

  joinedChannel(id: string | undefined): Channel {
    const channel = this.channel(id);
    if (!channel.hasBot) throw new Refusal('not_in_channel');
    return channel;
  }

  addFile(file: LocalFile, id: string = this.nextId('F')): string {
    this.files.set(id, file);
    return id;
  }

  add(channel: Channel, { author, text, threadTs, fileIds = [], extra = {}, at }: Draft): Post {
    // A reply to a message that is gone lands in the channel, and a reply to a reply in the same thread.
    const parent = findPost(channel, threadTs)?.message;
    const threadId = parent?.chat.threadId ?? parent?.id;
    const message: SimMessage = {
      id: this.nextTs(at),
      chat: chatOf(channel, threadId),
      author,
      text,
      revisions: [text],
      replyToId: threadId,
      files: fileIds.flatMap((id) => this.files.get(id) ?? []),
      crowdPings: [],
      at: at ?? Date.now(),
    };
    const post = { message, channel, fileIds, extra };
    channel.posts.splice(channel.posts.findLastIndex((old) => old.message.id < message.id) + 1, 0, post);
    return post;
  }
}

export function findPost(channel: Channel, ts: string | undefined): Post | undefined {
  return channel.posts.find((post) => post.message.id === ts);
}

export function repliesTo({ channel, message }: Post): Post[] {
  return channel.posts.filter((post) => post.message.chat.threadId === message.id);
}

export function chatOf(channel: Channel, threadId?: string): SimChat {
  if (threadId) return { kind: 'thread', chatId: channel.id, threadId };
  return { kind: channel.type === 'im' ? 'direct' : 'group', chatId: channel.id };
}
