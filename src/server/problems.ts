import { SECOND_MS } from '../core/clock.js';
import { TroupeError } from '../core/errors.js';
import { isStoreOutage } from '../store/index.js';
import { ATTEMPTS_KEPT_MS } from './gate.js';
import type { ServerHost } from './host.js';

/** The failures that a client is told about in full. */
export const STATUS_BY_CODE: Readonly<Record<string, number>> = {
  BAD_REQUEST: 400,
  BAD_CURSOR: 400,
  BAD_LINK: 400,
  BAD_PERSON: 400,
  UNAUTHORIZED: 401,
  BAD_SIGN_IN_CODE: 401,
  HOST_NOT_ALLOWED: 403,
  ORIGIN_NOT_ALLOWED: 403,
  NOT_FOUND: 404,
  UNKNOWN_PERSON: 404,
  NOT_DECIDED: 409,
  KNOWLEDGE_FROM_FILE: 409,
  BODY_TOO_LARGE: 413,
  NOT_JSON: 415,
  TOO_MANY_ATTEMPTS: 429,
  INTERNAL: 500,
  DATABASE_DOWN: 503,
};

const HEADERS_BY_STATUS: Readonly<Record<number, Record<string, string>>> = {
  401: { 'www-authenticate': 'Bearer' },
  429: { 'retry-after': String(ATTEMPTS_KEPT_MS / SECOND_MS) },
};

export const UNCACHED = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' };

/** Every JSON answer of ours leaves through here, so that none holds a secret or is cached. */
export function answer({ secrets }: ServerHost, body: unknown, status = 200, headers = {}): Response {
  const text = JSON.stringify(body, (_key, value) =>
    typeof value === 'string' ? secrets.redact(value) : value,
  );
  return new Response(text, {
    status,
    headers: { 'content-type': 'application/json', ...UNCACHED, ...headers },
  });
}

export function problem(host: ServerHost, error: unknown, route: string): Response {
  const isTold = error instanceof TroupeError && Object.hasOwn(STATUS_BY_CODE, error.code);
  if (!isTold) host.logger.error({ err: error }, `A request to ${route} failed`);
  const { code, message } = isTold ? error : inOutline(error);
  const status = STATUS_BY_CODE[code] as number;
  return answer(host, { code, error: message }, status, HEADERS_BY_STATUS[status]);
}

function inOutline(error: unknown): TroupeError {
  return isStoreOutage(error)
    ? new TroupeError('DATABASE_DOWN', 'The database does not answer. Try again shortly.')
    : new TroupeError('INTERNAL', 'The request failed. The log has the cause.');
}

export function notFound(what: string, cure: string): TroupeError {
  return new TroupeError('NOT_FOUND', `There is no such ${what}. ${cure}`);
}
