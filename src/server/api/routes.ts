import { z } from 'zod';
import { Agent, Status } from './schemas/agents.js';
import { Chat, SimulatedChat, Speech } from './schemas/chats.js';
import { ById, Done, GivenId, Paging, pageOf, Word } from './schemas/common.js';
import { Approval, Decision, Draft, Failure } from './schemas/queues.js';
import { Memory, Message, Person, Room, RoomState } from './schemas/rooms.js';
import { AuditEntry, Spending, Trace, TraceSummary, Traffic } from './schemas/traces.js';

const MAX_DAYS = 90;

export interface Route {
  summary: string;
  params?: z.ZodObject;
  query?: z.ZodObject;
  body?: z.ZodType;
  answer: z.ZodType;
  /** It needs neither the token nor a session. */
  isOpen?: true;
}

const ByPerson = z.object({ person: Word.describe('As `source:id`, such as `telegram:123456789`.') });

/** The whole admin API. Validation, the OpenAPI document and the console's types all come from here. */
export const ROUTES = {
  'POST /api/session': {
    summary: 'Exchange the code of a sign-in link for a session cookie',
    body: z.strictObject({ code: Word }),
    answer: Done,
    isOpen: true,
  },
  'DELETE /api/session': { summary: 'Sign out', answer: Done },
  'GET /api/status': { summary: 'Readiness, and how much waits for an operator', answer: Status },
  'GET /api/agents': {
    summary: 'The characters, with their models, budgets and connections',
    answer: z.object({ agents: z.array(Agent) }),
  },
  'GET /api/rooms': {
    summary: 'Rooms, the most recently active first',
    query: Paging.extend({ q: Word.optional().describe('Part of a name, a chat id or a platform.') }),
    answer: pageOf(Room),
  },
  'GET /api/rooms/:id': { summary: 'One room', params: ById, answer: Room },
  'PUT /api/rooms/:id/agents/:agentId': {
    summary: 'Make an agent follow a room, mute it there, or have it answer only what is addressed to it',
    params: ById.extend({ agentId: GivenId }),
    body: z.strictObject({ state: RoomState }),
    answer: Room,
  },
  'GET /api/rooms/:id/messages': {
    summary: 'A room’s messages, newest first',
    params: ById,
    query: Paging,
    answer: pageOf(Message),
  },
  'GET /api/traces': {
    summary: 'What became of each message, newest first',
    query: Paging.extend({
      roomId: GivenId.optional(),
      link: Word.min(1)
        .optional()
        .describe('A message’s link or id. Only its traces are listed, on one page.'),
    }),
    answer: pageOf(TraceSummary),
  },
  'GET /api/traces/:id': {
    summary: 'One trace, by its own id or that of its message, turn or reply',
    params: ById,
    answer: Trace,
  },
  'GET /api/charts/traffic': {
    summary: 'Messages and latency over time',
    query: z.object({ span: z.enum(['hour', 'day', 'week']).default('day') }),
    answer: Traffic,
  },
  'GET /api/charts/spend': {
    summary: 'Each agent’s spend by day, with its limits',
    query: z.object({ days: z.coerce.number<number>().int().min(1).max(MAX_DAYS).default(14) }),
    answer: Spending,
  },
  'GET /api/approvals': {
    summary: 'What waits for approval, and approved posts that wait their turn, oldest first',
    query: Paging,
    answer: pageOf(Approval),
  },
  'POST /api/approvals/:code': {
    summary: 'Approve, edit or reject, or take back an approved post by rejecting it',
    params: z.object({ code: Word }),
    body: Decision,
    answer: z.object({ outcome: z.string() }),
  },
  'GET /api/drafts': {
    summary: 'What a dry run kept from X, newest first',
    query: Paging,
    answer: pageOf(Draft),
  },
  'GET /api/failures': {
    summary: 'What could not be answered or delivered, oldest first',
    query: Paging,
    answer: pageOf(Failure),
  },
  'POST /api/failures/:id/retry': { summary: 'Put a failure back in its queue', params: ById, answer: Done },
  'GET /api/memories': {
    summary: 'Memories or knowledge: the best matches of `q`, or else the newest',
    query: Paging.extend({
      kind: z.enum(['messages', 'facts', 'summaries', 'knowledge']).default('facts'),
      q: Word.optional(),
      agentId: GivenId.optional().describe('Leaves out what is private to any other agent.'),
    }),
    answer: pageOf(Memory),
  },
  'DELETE /api/memories/:id': {
    summary: 'Erase a memory, and all that was derived from it',
    params: ById,
    answer: Done,
  },
  'GET /api/people/:person': { summary: 'What is kept about a person', params: ByPerson, answer: Person },
  'DELETE /api/people/:person': {
    summary: 'Erase a person’s messages and all that came of them',
    params: ByPerson,
    answer: Done,
  },
  'GET /api/audit': { summary: 'The audit log, newest first', query: Paging, answer: pageOf(AuditEntry) },
  'GET /api/agents/:id/playground': {
    summary: 'The playground chat with an agent',
    params: ById,
    answer: Chat,
  },
  'POST /api/agents/:id/playground': {
    summary: 'Say something to an agent in the playground',
    params: ById,
    body: Speech,
    answer: Done,
  },
  'GET /api/demo': {
    summary: 'The simulated platforms of a demo. There are none otherwise',
    answer: z.object({ platforms: z.array(SimulatedChat) }),
  },
  'POST /api/demo/:source': {
    summary: 'Say something to the bot on a simulated platform',
    params: z.object({ source: Word }),
    body: Speech,
    answer: Done,
  },
  'GET /api/openapi.json': { summary: 'This description', answer: z.record(z.string(), z.unknown()) },
} satisfies Record<`${'GET' | 'POST' | 'PUT' | 'DELETE'} /api/${string}`, Route>;

type Routes = typeof ROUTES;
type Part = 'params' | 'query' | 'body';

/** Such as `GET /api/rooms/:id`. */
export type RouteName = keyof Routes;

/** What a client sends: those of `params`, `query` and `body` that the route has. */
export type RequestOf<Name extends RouteName> = {
  [Key in keyof Routes[Name] & Part]: z.input<Routes[Name][Key]>;
};

/** The same, as a handler gets it. */
export type InputOf<Name extends RouteName> = {
  [Key in keyof Routes[Name] & Part]: z.output<Routes[Name][Key]>;
};

export type AnswerOf<Name extends RouteName> = z.output<Routes[Name]['answer']>;
