import type { LocalFile } from '../../core/chat.js';
import type { Clock } from '../../core/clock.js';
import type { SimChat, SimMessage, SimUser } from '../platform.js';
import type { TelegramEntity } from './params.js';
import type { Json } from './refusal.js';

export interface Account extends SimUser {
  isBot: boolean;
  isModerator: boolean;
}

export type BotStatus = 'member' | 'administrator' | 'kicked';

export interface ChatRecord {
  id: string;
  type: 'private' | 'group' | 'supergroup';
  title: string;
  /** The ids of a forum's topics. */
  topics: Set<string>;
  messages: Map<string, TelegramMessage>;
  lastMessageId: number;
  botStatus: BotStatus;
  migratedTo?: string;
}

export interface TelegramMessage extends SimMessage {
  entities: TelegramEntity[];
  /** Further fields of the Bot API's Message, such as `photo` or `media_group_id`. */
  fields: Json;
}

export type MessageDetails = Partial<
  Pick<TelegramMessage, 'text' | 'entities' | 'fields' | 'files' | 'replyToId' | 'buttons'>
>;

const FIRST_ID = 7_000_000_001;

/** The people, chats, messages and files of one simulated Telegram. */
export class State {
  readonly clock: Clock;
  readonly bot: Account;
  readonly accounts = new Map<string, Account>();
  readonly chats = new Map<string, ChatRecord>();
  /** The ids of callback queries that the bot has not answered. */
  readonly openQueries = new Set<string>();
  readonly files = new Map<string, LocalFile>();
  /** The bot's messages that have not been deleted, oldest first. */
  readonly fromBot = new Set<TelegramMessage>();
  #nextId = FIRST_ID;

  constructor(clock: Clock, bot: { name: string; username: string }) {
    this.clock = clock;
    this.bot = this.addAccount({ ...bot, isBot: true, isModerator: false });
  }

  /** Beyond 32 bits, as Telegram's are. */
  newId(): string {
    return String(this.#nextId++);
  }

  addAccount(details: Omit<Account, 'id'>): Account {
    const account = { id: this.newId(), ...details };
    this.accounts.set(account.id, account);
    return account;
  }

  addChat(type: ChatRecord['type'], title: string, id?: string): ChatRecord {
    const chat: ChatRecord = {
      id: id ?? `${type === 'supergroup' ? '-100' : '-'}${this.newId()}`,
      type,
      title,
      topics: new Set(),
      messages: new Map(),
      lastMessageId: 0,
      botStatus: 'member',
    };
    this.chats.set(chat.id, chat);
    return chat;
  }

  recordOf({ chatId }: Pick<SimChat, 'chatId'>): ChatRecord {
    const chat = this.chats.get(chatId);
    if (!chat) throw new Error(`The Telegram simulator has no chat ${chatId}. Make one with openChat.`);
    return chat;
  }

  storedMessage({ chat, id }: SimMessage): TelegramMessage {
    const message = this.recordOf(chat).messages.get(id);
    if (!message) throw new Error(`The Telegram simulator has no message ${id} in chat ${chat.chatId}.`);
    return message;
  }

  addMessage(chat: SimChat, author: SimUser, details: MessageDetails): TelegramMessage {
    const record = this.recordOf(chat);
    const { text = '', entities = [], fields = {}, files = [], replyToId } = details;
    const id = String(++record.lastMessageId);
    const at = this.clock.now();
    const message = {
      id,
      chat,
      author,
      text,
      revisions: [text],
      replyToId,
      files,
      crowdPings: [],
      at,
      entities,
      fields,
      ...(details.buttons && { buttons: details.buttons }),
    };
    record.messages.set(id, message);
    if (author.id === this.bot.id) this.fromBot.add(message);
    return message;
  }

  removeMessage(message: TelegramMessage): void {
    this.recordOf(message.chat).messages.delete(message.id);
    this.fromBot.delete(message);
  }
}

export function simChat({ id, type }: ChatRecord, threadId?: string): SimChat {
  const kind = type === 'private' ? 'direct' : 'group';
  return threadId ? { kind: 'thread', chatId: id, threadId } : { kind, chatId: id };
}

export function revise(message: TelegramMessage, text: string, entities: TelegramEntity[]): void {
  Object.assign(message, { text, entities });
  message.revisions.push(text);
}
