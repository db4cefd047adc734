import { type Clock, systemClock } from '../../core/clock.js';
import { buttonValue, type Clicking } from '../buttons.js';
import { listenOnLoopback } from '../loopback.js';
import type { PlatformSimulator, SimChat } from '../platform.js';
import { BotApi, type TelegramCommand, type TelegramDraft } from './api.js';
import { People, type TelegramPeople } from './people.js';
import { State, type TelegramMessage } from './state.js';
import { Dropped, type Update, UpdateQueue } from './updates.js';
import { WebhookSender } from './webhook.js';
import { wireMessage, wireUser } from './wire.js';

export interface TelegramSimulatorOptions {
  bot?: { name: string; username: string };
  /** Off here by default, although a new bot on Telegram has it on. */
  privacyMode?: boolean;
  /** Dates messages, and times long polls, waits, retries and the queue's expiry. */
  clock?: Clock;
}

/** Further operations for `faults`: `webhook`, `remove`, `preview`, `commands`, `member`, `click` and `file`. */
export interface TelegramSimulator extends Omit<PlatformSimulator, 'say'>, TelegramPeople, Clicking {
  readonly env: { readonly TELEGRAM_BOT_TOKEN: string; readonly TELEGRAM_API_ROOT: string };
  /** The updates that the bot has not confirmed. */
  readonly pendingUpdates: readonly Update[];
  /** Every preview that the bot has shown, oldest first. */
  readonly drafts: readonly TelegramDraft[];
  readonly commands: readonly TelegramCommand[];
  botMessages(chat?: SimChat): TelegramMessage[];
}

export async function startTelegramSimulator({
  bot = { name: 'Nova', username: 'nova_bot' },
  privacyMode = false,
  clock = systemClock,
}: TelegramSimulatorOptions = {}): Promise<TelegramSimulator> {
  const state = new State(clock, bot);
  const token = `${state.bot.id}:simulated-telegram-token_0123456789`;
  const queue = new UpdateQueue(clock);
  const webhook = new WebhookSender(queue, clock);
  const api = new BotApi({ token, privacyMode, state, queue, webhook });
  const loopback = await listenOnLoopback((exchange) => api.answer(exchange));

  return {
    ...new People(state, queue, privacyMode),
    source: 'telegram',
    env: { TELEGRAM_BOT_TOKEN: token, TELEGRAM_API_ROOT: loopback.origin },
    bot: state.bot,
    chatKinds: ['direct', 'group', 'thread'],
    requests: loopback.requests,
    violations: api.violations,
    faults: api.faults,
    drafts: api.drafts,
    get commands() {
      return api.commands;
    },
    get pendingUpdates() {
      return queue.pending;
    },
    get unacknowledged() {
      return state.openQueries.size;
    },
    click(message, from, label) {
      const query = { id: state.newId(), from: wireUser(state, from), data: buttonValue(message, label) };
      state.openQueries.add(query.id);
      const pressed = wireMessage(state, state.storedMessage(message));
      queue.push('callback_query', { ...query, chat_instance: message.chat.chatId, message: pressed });
    },
    get isConnected() {
      return queue.isPolled || webhook.url !== undefined;
    },
    botMessages: (within) =>
      [...state.fromBot].filter(
        ({ chat }) =>
          !within ||
          (chat.chatId === within.chatId && (!within.threadId || chat.threadId === within.threadId)),
      ),
    typingCount: ({ chatId, threadId }) =>
      api.typing.filter((chat) => chat.chatId === chatId && chat.threadId === threadId).length,
    dropConnections: () => queue.interrupt(new Dropped()),
    async close() {
      webhook.remove();
      queue.interrupt(new Dropped());
      await loopback.close();
    },
  };
}
