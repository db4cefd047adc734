import { z } from 'zod';
import type { LocalFile } from '../../core/chat.js';
import type { Exchange } from '../loopback.js';
import { idsIn } from './payloads.js';
import { refuse } from './refusals.js';

const MAX_FILE_BYTES = 10 * 1024 * 1024;
const MAX_FILES = 10;

export const snowflake = z.string().regex(/^\d{1,20}$/);

const button = z.strictObject({
  type: z.literal(2),
  style: z.int().min(1).max(4),
  label: z.string().max(80),
  custom_id: z.string().max(100),
});
const actionRow = z.strictObject({ type: z.literal(1), components: z.array(button).min(1).max(5) });

const messageBody = z.strictObject({
  components: z.array(actionRow).max(5).optional(),
  content: z.string().max(2000).default(''),
  nonce: z.union([z.string().max(25), z.int()]).optional(),
  enforce_nonce: z.boolean().optional(),
  flags: z.int().default(0),
  allowed_mentions: z
    .strictObject({
      parse: z.array(z.enum(['users', 'roles', 'everyone'])).default([]),
      replied_user: z.boolean().optional(),
    })
    .default({ parse: ['users', 'roles', 'everyone'] }),
  message_reference: z
    .strictObject({ message_id: snowflake, fail_if_not_exists: z.boolean().default(true) })
    .optional(),
  attachments: z
    .array(z.strictObject({ id: z.union([snowflake, z.int()]), filename: z.string().optional() }))
    .optional(),
});

const named = {
  name: z.string().regex(/^[-_\p{Ll}\p{Lo}\p{N}]{1,32}$/u),
  description: z.string().min(1).max(100),
};

export const commandsBody = z
  .array(
    z.object({
      ...named,
      options: z
        .array(z.object({ ...named, type: z.int() }))
        .max(25)
        .optional(),
    }),
  )
  .max(100);

export interface RegisteredCommand {
  name: string;
  description: string;
  options?: { type: number; name: string; description: string }[];
}
export type MessageBody = z.infer<typeof messageBody> & { files: LocalFile[]; crowdPings: string[] };

export function check<T>(schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  return result.success ? result.data : refuse('invalidBody', z.prettifyError(result.error));
}

/** Reads a message from JSON or a multipart upload, and works out whom it would notify. */
export async function readMessage({ body }: Exchange): Promise<MessageBody> {
  const fields = check(
    messageBody,
    typeof body.payload_json === 'string' ? JSON.parse(body.payload_json) : body,
  );
  const uploads = Object.values(body).filter((value) => value instanceof File);
  if (uploads.length > MAX_FILES) refuse('invalidBody', `more than ${MAX_FILES} files`);
  if (uploads.some(({ size }) => size > MAX_FILE_BYTES)) refuse('tooLarge');
  const content = fields.content.trim();
  if (!content && uploads.length === 0) refuse('emptyMessage', 'the message is empty');

  const files = await Promise.all(
    uploads.map(async (file) => ({
      name: file.name,
      mimeType: file.type,
      data: new Uint8Array(await file.arrayBuffer()),
    })),
  );
  const { parse } = fields.allowed_mentions;
  const crowdPings = [
    ...(parse.includes('everyone') ? idsIn(content, /@(everyone|here)/g) : []),
    ...(parse.includes('roles') ? idsIn(content, /<@&(\d+)>/g) : []),
  ];
  return { ...fields, content, files, crowdPings };
}
