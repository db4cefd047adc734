import { TroupeError } from '../../core/errors.js';
import { buttonValue } from '../buttons.js';
import { Faults } from '../faults.js';
import { type Answer, type Exchange, listenOnLoopback, underFault } from '../loopback.js';
import { Activity } from './activity.js';
import { chatMethods, type Stage } from './chat-methods.js';
import { ACK_TIMEOUT_MS, Deliveries, RETRY_DELAYS_MS } from './deliveries.js';
import { FileStore } from './files.js';
import { people } from './people.js';
import { directoryMethods, historyMethods, MAX_PAGE_SIZE } from './read-methods.js';
import { RequestUrl, SIGNING_SECRET } from './request-url.js';
import { SlashCommands } from './slash-commands.js';
import { SocketMode } from './socket-mode.js';
import type { SlackSimulator, SlackSimulatorOptions } from './types.js';
import { APP_TOKEN, BOT_TOKEN, type Methods, WebApi } from './web-api.js';
import { Workspace } from './workspace.js';

export type { SlackSimulator, SlackSimulatorOptions };

const DOWNLOAD_FAULTS = { rateLimit: () => ({ status: 429 }), refusal: () => ({ status: 403 }) };

/** One Slack workspace with one app installed: the Web API, and events by Socket Mode or signed HTTP. */
export async function startSlackSimulator(options: SlackSimulatorOptions = {}): Promise<SlackSimulator> {
  const { ackTimeoutMs = ACK_TIMEOUT_MS, pageSize = MAX_PAGE_SIZE, isAgent = true } = options;
  const overHttp = options.transport === 'http';
  const faults = new Faults();
  const violations: string[] = [];
  const workspace = new Workspace(options.bot ?? { name: 'Nova', username: 'nova_bot' });
  const sockets = new SocketMode(violations, ackTimeoutMs);
  const requestUrl = new RequestUrl(ackTimeoutMs);
  const transport = overHttp ? requestUrl : sockets;
  const deliveries = new Deliveries(transport, options.retryDelaysMs ?? RETRY_DELAYS_MS);
  const activity = new Activity(workspace, deliveries);
  const stage: Stage = { workspace, activity, ephemerals: [], statuses: [], isAgent };
  const files = new FileStore(stage);
  const commands = new SlashCommands(stage);
  const methods: Methods = {
    ...directoryMethods(workspace, pageSize),
    ...historyMethods(workspace, pageSize),
    ...chatMethods(stage),
    ...files.methods(),
    'apps.connections.open': {
      operation: 'receive',
      takes: '',
      run: () => ({ url: sockets.issueUrl(workspace.origin) }),
    },
  };
  const api = new WebApi(methods, faults, violations, options.scopes);

  function route(exchange: Exchange): Answer | Promise<Answer> {
    const [, area, name = ''] = exchange.path.split('/');
    if (area === 'api') return api.answer(name, exchange);
    if (area === 'upload') return files.upload(name, exchange);
    if (area === 'commands') return commands.respond(name, exchange);
    if (area === 'files')
      return underFault(faults.take('download'), DOWNLOAD_FAULTS, () => files.download(name, exchange));
    violations.push(`${exchange.path}: no such path`);
    return { status: 404 };
  }

  const loopback = await listenOnLoopback(route);
  workspace.origin = loopback.origin;
  sockets.attach(loopback.server);

  return {
    ...people(stage),
    source: 'slack',
    env: {
      SLACK_BOT_TOKEN: BOT_TOKEN,
      SLACK_API_URL: `${loopback.origin}/api/`,
      ...(overHttp ? { SLACK_SIGNING_SECRET: SIGNING_SECRET } : { SLACK_APP_TOKEN: APP_TOKEN }),
    },
    bot: workspace.bot,
    requests: loopback.requests,
    violations,
    faults,
    chatKinds: ['direct', 'group', 'thread'],
    ephemerals: stage.ephemerals,
    statuses: stage.statuses,
    scopesUsed: api.scopesUsed,
    get isConnected() {
      return transport.isConnected;
    },
    get unacknowledged() {
      return deliveries.unacknowledged;
    },
    command: (chat, from, text) => deliveries.sendCommand(commands.payload(chat, from, text)),
    click(message, from, label) {
      const payload = {
        type: 'block_actions',
        trigger_id: `${workspace.nextId('')}.trigger`,
        user: { id: from.id },
        channel: { id: message.chat.chatId },
        message: { ts: message.id, thread_ts: message.chat.threadId },
        actions: [{ type: 'button', action_id: buttonValue(message, label) }],
      };
      deliveries.sendCommand(payload, 'interactive');
    },
    raise: (event) => activity.raise(event),
    retryNow: () => deliveries.retryNow(),
    sendDisconnect: (reason) => sockets.disconnect(reason),
    dropConnections: () => transport.dropConnections(),
    revokeToken() {
      api.isRevoked = true;
      activity.raise({ type: 'tokens_revoked', tokens: { oauth: [], bot: [workspace.bot.id] } });
    },
    async deliverTo(url) {
      if (!overHttp)
        throw new TroupeError(
          'SIMULATOR_MISUSE',
          "Start the simulator with `transport: 'http'` to set a URL.",
        );
      await requestUrl.verify(url);
    },
    async close() {
      deliveries.close();
      requestUrl.close();
      sockets.dropConnections();
      await loopback.close();
    },
  };
}
