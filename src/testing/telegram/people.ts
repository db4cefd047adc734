import type { LocalFile } from '../../core/chat.js';
import type { PlatformSimulator, SayOptions, SimChat, SimMessage, SimUser } from '../platform.js';
import { findEntities } from './params.js';
import type { Json } from './refusal.js';
import {
  type BotStatus,
  type MessageDetails,
  revise,
  type State,
  simChat,
  type TelegramMessage,
} from './state.js';
import type { Update, UpdateQueue } from './updates.js';
import { attach, type MediaKind, unixTime, wireChat, wireMember, wireMessage, wireUser } from './wire.js';

const ANONYMOUS_ADMIN = { id: 1087968824, is_bot: true, first_name: 'Group', username: 'GroupAnonymousBot' };

interface TelegramSayOptions extends SayOptions {
  /** As an administrator who writes in the group's name. */
  anonymously?: boolean;
  /** Further fields of the Bot API's Message, such as `sticker` or `location`. */
  fields?: Json;
}

/** What people can do on Telegram. Several files in one `say` make an album. */
export interface TelegramPeople extends Pick<PlatformSimulator, 'addUser' | 'openChat' | 'edit' | 'remove'> {
  say(chat: SimChat, from: SimUser, text: string, options?: TelegramSayOptions): TelegramMessage;
  /** `openChat` makes supergroups. Only a basic group can `migrate`. */
  openBasicGroup(name?: string): SimChat;
  /** Turns a basic group into a supergroup, and returns that. */
  migrate(group: SimChat, by: SimUser): SimChat;
  /** In a direct chat, `kicked` means blocked. */
  setBotStatus(chat: SimChat, status: BotStatus, by: SimUser): void;
  setModerator(user: SimUser, isModerator: boolean): void;
  /** Serves the message's update again, even if the bot has confirmed it. */
  redeliver(message: SimMessage): void;
}

export class People implements TelegramPeople {
  readonly #state: State;
  readonly #queue: UpdateQueue;
  readonly #privacyMode: boolean;
  readonly #updates = new WeakMap<TelegramMessage, Update>();

  constructor(state: State, queue: UpdateQueue, privacyMode: boolean) {
    this.#state = state;
    this.#queue = queue;
    this.#privacyMode = privacyMode;
  }

  addUser: TelegramPeople['addUser'] = (name, { moderator = false, isBot = false } = {}) => {
    const username = name.toLowerCase().replace(/\W/g, '_');
    return this.#state.addAccount({ name, username, isBot, isModerator: moderator });
  };

  openChat: TelegramPeople['openChat'] = (kind, { with: person, parent, name } = {}) => {
    const state = this.#state;
    if (kind === 'group') return simChat(state.addChat('supergroup', name ?? 'Group'));
    if (kind === 'thread') return this.#openTopic(parent, name ?? 'Topic');
    if (!person) throw new Error('A direct chat needs `with`.');
    return simChat(state.chats.get(person.id) ?? state.addChat('private', person.name, person.id));
  };

  openBasicGroup = (name = 'Group'): SimChat => simChat(this.#state.addChat('group', name));

  say: TelegramPeople['say'] = (chat, from, words, options = {}) => {
    const state = this.#state;
    const { files = [], replyTo, mention, anonymously } = options;
    const text = mention ? `@${state.bot.username} ${words}`.trimEnd() : words;
    const shared = {
      ...(files.length > 1 && { media_group_id: state.newId() }),
      ...(anonymously && { from: ANONYMOUS_ADMIN, sender_chat: wireChat(state.recordOf(chat)) }),
      ...options.fields,
    };
    const carrying = (file: LocalFile | undefined): MessageDetails => ({
      replyToId: replyTo?.id,
      files: file ? [file] : [],
      fields: { ...(file && attach(state, mediaKindOf(file), file)), ...shared },
    });
    const first = this.#post(chat, from, { ...carrying(files[0]), text, entities: findEntities(text) });
    for (const file of files.slice(1)) this.#post(chat, from, carrying(file));
    return first;
  };

  edit = (message: SimMessage, text: string): void => {
    const stored = this.#state.storedMessage(message);
    revise(stored, text, findEntities(text));
    if (!this.#reachesBot(stored)) return;
    const edit_date = unixTime(this.#state.clock.now());
    this.#queue.push('edited_message', { ...wireMessage(this.#state, stored), edit_date });
  };

  /** Telegram tells a bot nothing of a deletion. */
  remove = (message: SimMessage): void => this.#state.removeMessage(this.#state.storedMessage(message));

  migrate = (group: SimChat, by: SimUser): SimChat => {
    const old = this.#state.recordOf(group);
    if (old.type !== 'group') throw new Error('Only a chat from openBasicGroup can migrate.');
    const supergroup = simChat(this.#state.addChat('supergroup', old.title));
    old.migratedTo = supergroup.chatId;
    this.#notice(group, by, { migrate_to_chat_id: Number(supergroup.chatId) });
    this.#notice(supergroup, by, { migrate_from_chat_id: Number(old.id) });
    return supergroup;
  };

  setBotStatus: TelegramPeople['setBotStatus'] = (chat, status, by) => {
    const state = this.#state;
    const record = state.recordOf(chat);
    this.#queue.push('my_chat_member', {
      chat: wireChat(record),
      from: wireUser(state, by),
      date: unixTime(state.clock.now()),
      old_chat_member: wireMember(state, state.bot, record.botStatus),
      new_chat_member: wireMember(state, state.bot, status),
    });
    record.botStatus = status;
  };

  setModerator = (user: SimUser, isModerator: boolean): void => {
    const account = this.#state.accounts.get(user.id);
    if (!account) throw new Error(`The Telegram simulator has no user ${user.id}. Make one with addUser.`);
    account.isModerator = isModerator;
  };

  redeliver = (message: SimMessage): void => {
    const update = this.#updates.get(this.#state.storedMessage(message));
    if (!update) throw new Error(`Message ${message.id} never reached the bot.`);
    this.#queue.repeat(update);
  };

  /** A topic's id is that of the notice that opens it. Id 1 is General's. */
  #openTopic(parent: SimChat | undefined, name: string): SimChat {
    const forum = parent && this.#state.recordOf(parent);
    if (forum?.type !== 'supergroup') throw new Error('A thread needs a supergroup as its `parent`.');
    forum.lastMessageId ||= 1;
    const topic = simChat(forum, String(forum.lastMessageId + 1));
    const founder = { id: '1', name: 'Founder', username: 'founder' };
    const notice = this.#notice(topic, founder, { forum_topic_created: { name, icon_color: 0x6fb9f0 } });
    forum.topics.add(notice.id);
    return topic;
  }

  /** A service message, which privacy mode does not hide. */
  #notice(chat: SimChat, from: SimUser, fields: Json): TelegramMessage {
    const notice = this.#state.addMessage(chat, from, { fields });
    this.#queue.push('message', wireMessage(this.#state, notice));
    return notice;
  }

  #post(chat: SimChat, from: SimUser, details: MessageDetails): TelegramMessage {
    const message = this.#state.addMessage(chat, from, details);
    const update =
      this.#reachesBot(message) && this.#queue.push('message', wireMessage(this.#state, message));
    if (update) this.#updates.set(message, update);
    return message;
  }

  #reachesBot({ chat, author, text, replyToId }: TelegramMessage): boolean {
    const { bot, accounts } = this.#state;
    const { type, botStatus, messages } = this.#state.recordOf(chat);
    // Bots do not see each other.
    if (botStatus === 'kicked' || accounts.get(author.id)?.isBot) return false;
    if (!this.#privacyMode || type === 'private' || botStatus === 'administrator') return true;
    const commandFor = /^\/\w+@(\w+)/.exec(text)?.[1]?.toLowerCase();
    return commandFor === bot.username.toLowerCase() || messages.get(replyToId ?? '')?.author.id === bot.id;
  }
}

function mediaKindOf({ mimeType }: LocalFile): MediaKind {
  if (mimeType === 'image/jpeg' || mimeType === 'image/png') return 'photo';
  return mimeType === 'audio/ogg' ? 'voice' : 'document';
}
