import type { Context } from 'hono';
import type { Actor } from '../../../core/audit.js';
import { TroupeError } from '../../../core/errors.js';
import type { UUID } from '../../../core/ids.js';
import type { Content } from '../../../core/memory.js';
import type { GatewayAgent } from '../../../gateway/context.js';
import type { Slice } from '../../../store/browse.js';
import { LAST_SEQ } from '../../../store/memory-filter.js';
import type { Gate } from '../../gate.js';
import type { ServerHost } from '../../host.js';
import type { Playground } from '../../playground.js';
import { notFound } from '../../problems.js';
import type { Readiness } from '../../readiness.js';
import type { Sessions } from '../../sign-in.js';
import type { AnswerOf, InputOf, RouteName } from '../routes.js';
import type { Traffic } from '../traffic.js';

export interface ApiParts extends ServerHost {
  gate: Gate;
  playground: Playground;
  readiness: Readiness;
}

/** One request that has been let in. */
export interface Call extends ApiParts {
  sessions: Sessions;
  traffic: Traffic;
  request: Context;
  actor: Actor;
  /** Added to the answer. */
  headers: Record<string, string>;
}

export type Handlers<Names extends RouteName> = {
  [Name in Names]: (call: Call, input: InputOf<Name>) => Promise<AnswerOf<Name>>;
};

/** The routes whose paths start with `/api/` and `Stem`. */
export type Under<Stem extends string> = Extract<RouteName, `${string} /api/${Stem}${string}`>;

export interface Page<Item> {
  items: Item[];
  next?: string;
}

export const DONE = { ok: true } as const;

export function numberIn(cursor: string): number {
  if (/^\d+$/.test(cursor) && Number(cursor) <= LAST_SEQ) return Number(cursor);
  throw new TroupeError('BAD_CURSOR', 'That is no cursor of this list. Give the "next" of the page before.');
}

/** Reads one item more than a page, to learn whether another follows. */
export async function byOffset<Item>(
  { limit, cursor = '0' }: { limit: number; cursor?: string },
  read: (slice: Slice) => Promise<Item[]>,
): Promise<Page<Item>> {
  const skip = numberIn(cursor);
  const found = await read({ skip, take: limit + 1 });
  return { items: found.slice(0, limit), next: found.length > limit ? String(skip + limit) : undefined };
}

export function cut<Item>(all: readonly Item[], { skip, take }: Slice): Item[] {
  return all.slice(skip, skip + take);
}

export function agentWithId({ members }: ServerHost, id: UUID): GatewayAgent {
  const member = members.find(({ agent }) => agent.responder.agentId.toLowerCase() === id);
  if (!member) throw notFound('agent', '/api/agents lists those that run here.');
  return member.agent;
}

export function fileNamesOf({ attachments = [] }: Content): string[] {
  return attachments.map(
    ({ title, url, type }) => title ?? (url && !url.startsWith('data:') ? url : (type ?? 'file')),
  );
}
