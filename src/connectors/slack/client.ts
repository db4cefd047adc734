import { LogLevel, type Logger as SdkLogger, WebClient, type WebClientOptions } from '@slack/web-api';
import { SECOND_MS, systemClock } from '../../core/clock.js';
import { withDeadline } from '../../core/deadline.js';
import { TroupeError } from '../../core/errors.js';
import type { ConnectorLogger } from '../contract.js';

const DEFAULT_API_URL = 'https://slack.com/api/';
const ANSWER_TIMEOUT_MS = 30 * SECOND_MS;

/** The Web API, with the SDK's retries and its queue-wide pause turned off. */
export class SlackApi {
  readonly #token: string;
  readonly #url: URL;
  readonly #logger: SdkLogger;

  constructor(token: string, apiUrl: string | undefined, logger: ConnectorLogger) {
    this.#token = token;
    this.#url = new URL(apiUrl ?? DEFAULT_API_URL);
    this.#logger = sdkLogger(logger);
  }

  options(signal: AbortSignal): WebClientOptions {
    return {
      slackApiUrl: this.#url.href,
      logger: this.#logger,
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
      fetch: (url, init) => fetch(url, { ...init, signal } as RequestInit),
    };
  }

  /** The SDK takes no signal with a call, so each piece of work gets a client of its own. */
  client(signal: AbortSignal): WebClient {
    return new WebClient(this.#token, this.options(signal));
  }

  /** For a read whose caller sets no time limit. */
  ask<T>(signal: AbortSignal, read: (client: WebClient) => Promise<T>): Promise<T> {
    return inTime(signal, (limited) => read(this.client(limited)));
  }

  /** Whether an address in a payload is Slack's own. No other is contacted, or shown the token. */
  owns(address: string): boolean {
    if (!URL.canParse(address)) return false;
    const { origin, protocol, hostname } = new URL(address);
    return (
      origin === this.#url.origin || (protocol === 'https:' && hostname.endsWith(`.${this.#url.hostname}`))
    );
  }

  fetchPrivate(address: string, signal: AbortSignal): Promise<Response> {
    if (!this.owns(address))
      throw new TroupeError('DOWNLOAD_FAILED', 'The file is kept outside Slack, so it cannot be read.');
    return fetch(address, { headers: { authorization: `Bearer ${this.#token}` }, signal });
  }
}

export function inTime<T>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const onExpiry = (): Error => new Error('Slack did not answer in time.');
  return withDeadline({ clock: systemClock, ms: ANSWER_TIMEOUT_MS, onExpiry, signal }, work);
}

/** The SDK's debug lines hold whole messages and the socket's ticket. Its warnings repeat what it throws. */
function sdkLogger(logger: ConnectorLogger): SdkLogger {
  const drop = (): void => undefined;
  const note = (...parts: unknown[]): void => logger.debug(`Slack SDK: ${parts.join(' ')}`);
  const getLevel = (): LogLevel => LogLevel.WARN;
  return { debug: drop, info: drop, warn: note, error: note, setLevel: drop, setName: drop, getLevel };
}
