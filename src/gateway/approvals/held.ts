import { DAY_MS } from '../../core/clock.js';
import type { UUID } from '../../core/ids.js';
import type { Content, StoredMemory, TargetInfo } from '../../core/memory.js';
import type { RoomInfo } from '../../core/responder.js';
import type { HeldCall } from '../../core/tool-policy.js';
import type { Approval } from '../../store/approvals.js';
import type { GatewayAgent } from '../context.js';
import type { Pointer } from '../outbound/compose.js';
import type { OutputGuard } from '../outbound/guard.js';

/** How long a settled approval or a draft is kept. */
export const KEPT_MS = 7 * DAY_MS;
const CODE_LENGTH = 12;

/** What an approval holds. It is stored, so a field may be added but never changed. */
export type Details = CallDetails | MessageDetails;
export type Held = Approval<Details>;

interface Origin {
  agentName: string;
  source: string;
  chat?: string;
  /** The messages that led to it, as they read when it was held. */
  asked: { id: UUID; by: string; text: string }[];
}

export interface CallDetails extends Origin {
  kind: 'call';
  call: HeldCall;
}

export interface MessageDetails extends Origin {
  kind: 'message';
  content: Content;
  /** For the account's own timeline: one post, or those of a thread. */
  posts?: string[];
  /** Orders the approved posts that have to wait: the time for which it was first planned. */
  placeInLine?: number;
  isNotice?: boolean;
  pointer?: Pointer;
  target?: TargetInfo;
  /** What an edit must pass, kept here because the command line has no connector to ask. */
  maxLength?: number;
  guard: OutputGuard;
}

export function textsOf({ posts, content }: MessageDetails): string[] {
  return posts ?? [content.text];
}

interface Setting {
  id: UUID;
  agent: GatewayAgent;
  room: Pick<RoomInfo, 'id' | 'source' | 'name' | 'place'>;
  turnId?: UUID;
  now: number;
}

export function waiting(
  { id, agent, room, turnId, now }: Setting,
  what: Omit<CallDetails, keyof Origin> | Omit<MessageDetails, keyof Origin>,
): Held {
  const { place, source, name } = room;
  const chat = place && [place.kind, name, place.chatId].filter(Boolean).join(' ');
  return {
    id,
    code: id.replaceAll('-', '').slice(0, CODE_LENGTH),
    agentId: agent.responder.agentId,
    roomId: room.id,
    turnId,
    askerIds: [],
    details: { ...what, agentName: agent.responder.name, source, chat, asked: [] },
    state: 'waiting',
    createdAt: now,
    expiresAt: now + agent.policy.approvals.waitMs,
    dueAt: now,
  };
}

/** Records which messages led to it. `nameOf` says who wrote one. */
export function askedIn(
  held: Held,
  messages: readonly StoredMemory[],
  nameOf: (message: StoredMemory) => string | undefined = () => undefined,
): Held {
  const asked = messages.map((message) => ({
    id: message.id,
    by: nameOf(message) ?? String(message.metadata?.entityName ?? 'someone'),
    text: message.content.text,
  }));
  const askerIds = [...new Set(messages.map(({ entityId }) => entityId))];
  return { ...held, askerIds, details: { ...held.details, asked } };
}
