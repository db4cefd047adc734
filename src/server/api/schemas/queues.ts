import { z } from 'zod';
import { Id, Time } from './common.js';

export const Approval = z.object({
  code: z.string(),
  state: z
    .enum(['waiting', 'approved'])
    .describe('An approved post is listed until it goes, and can be rejected.'),
  kind: z.enum(['call', 'message']),
  agentName: z.string(),
  source: z.string(),
  chat: z.string().optional().describe('Absent for the account’s own timeline.'),
  asked: z.array(z.object({ id: Id, by: z.string(), text: z.string() })).describe('What led to it.'),
  call: z.object({ name: z.string(), arguments: z.record(z.string(), z.unknown()) }).optional(),
  texts: z.array(z.string()).describe('A message, or the posts of a thread. Empty for a call.'),
  files: z.array(z.string()),
  createdAt: Time,
  expiresAt: Time.optional().describe('While it waits: when it counts as rejected.'),
  notBefore: Time.optional().describe('Once it is approved: the earliest that it goes out.'),
});

export const Decision = z.discriminatedUnion('choice', [
  z.strictObject({
    choice: z.literal('approve'),
    edit: z
      .string()
      .optional()
      .describe(
        'What to approve instead: the text, with `---` lines between posts, or the arguments as JSON.',
      ),
  }),
  z.strictObject({ choice: z.literal('reject') }),
]);

export const Draft = z.object({
  id: Id,
  kind: z.enum(['post', 'reply']),
  agentName: z.string().optional(),
  texts: z.array(z.string()),
  at: Time,
});

export const Failure = z.object({
  id: Id,
  kind: z.enum(['delivery', 'message']).describe('The platform refused a reply, or no reply could be made.'),
  source: z.string(),
  chat: z.string(),
  reason: z.string(),
  at: Time,
});
