import { TroupeError } from '../core/errors.js';

export interface TextPart {
  type: 'text';
  text: string;
}
/** `data` is base64, or an `http(s)` URL. */
export interface ImagePart {
  type: 'image';
  data: string;
  mimeType?: string;
}
export interface AudioPart {
  type: 'audio';
  data: string;
  mimeType?: string;
}
export interface FilePart {
  type: 'file';
  data: string;
  mimeType: string;
  filename?: string;
}
export type ContentPart = TextPart | ImagePart | AudioPart | FilePart;
export type MessageContent = string | ContentPart[];
export type MessageRole = 'system' | 'user' | 'assistant' | 'tool';

export interface ToolCall {
  id: string;
  name: string;
  arguments: Record<string, unknown>;
  /** What the model wrote, when that was not a JSON object. `arguments` is then empty. */
  malformedArguments?: string;
}

/** Plain JSON throughout, because a turn's messages are journalled. */
export interface ChatMessage {
  role: MessageRole;
  content: MessageContent | null;
  toolCalls?: ToolCall[];
  toolCallId?: string;
  name?: string;
  /** On a tool's result: the call failed. */
  isError?: boolean;
  /** The prompt is stable up to and including this message, so a provider may cache that much. */
  endsStablePrefix?: boolean;
  /** What a provider must be sent back unchanged, such as signed reasoning. Others ignore it. */
  providerState?: { providerId: string; data: unknown };
}

export interface ToolSchema {
  name: string;
  description: string;
  /** A JSON Schema of an object. */
  parameters: Record<string, unknown>;
}

export interface ReasoningConfig {
  enabled: boolean;
  effort?: 'low' | 'medium' | 'high';
  budgetTokens?: number;
}

export interface ModelConfig {
  temperature?: number;
  maxTokens?: number;
  topP?: number;
  frequencyPenalty?: number;
  presencePenalty?: number;
  stop?: string[];
  responseFormat?: 'text' | 'json' | { type: 'json_schema'; schema: object; name?: string };
  apiKey?: string;
  reasoning?: ReasoningConfig;
  tools?: readonly ToolSchema[];
  /** `none` keeps the tools in the prompt, and so in the cache, but forbids calling them. */
  toolChoice?: 'auto' | 'none';
  signal?: AbortSignal;
}

export interface TokenUsage {
  /** Cached tokens included, whatever the provider's habit. */
  promptTokens: number;
  completionTokens: number;
  totalTokens: number;
  reasoningTokens?: number;
  cachedTokens?: number;
  /** Those of the prompt that went into a cache, where that costs extra. */
  cacheWriteTokens?: number;
  audioInputTokens?: number;
  audioOutputTokens?: number;
  providerMetrics?: Record<string, unknown>;
}

export type FinishReason = 'stop' | 'tool_calls' | 'length' | 'content_filter';

export type StreamChunk =
  | { type: 'text'; text: string }
  | { type: 'thinking'; text: string }
  | { type: 'tool_call_start'; toolCall: { id: string; name: string } }
  | { type: 'tool_call_delta'; toolCallId: string; argumentsDelta: string }
  | { type: 'tool_call_end'; toolCallId: string }
  /** From a wrapper that is trying again: forget every chunk so far. */
  | { type: 'restart' }
  | {
      type: 'finish';
      finishReason: string;
      usage?: TokenUsage;
      responseId?: string;
      providerState?: ChatMessage['providerState'];
    };

export interface ModelResponse {
  message: ChatMessage;
  finishReason: string;
  usage: TokenUsage;
  thinking?: string;
  responseId?: string;
}

export interface ModelProvider {
  readonly providerId: string;
  readonly modelId: string;
  generate(messages: ChatMessage[], options?: ModelConfig): Promise<ModelResponse>;
  /** Ends with a `finish` chunk or throws. An abort throws the signal's reason. */
  stream(messages: ChatMessage[], options?: ModelConfig): AsyncGenerator<StreamChunk>;
  /**
   * Loads the SDK ahead of the first reply. Makes no request.
   * @internal
   */
  preload?(): Promise<void>;
}

export interface EmbeddingProvider {
  embed(text: string): Promise<number[]>;
  embedBatch(texts: string[]): Promise<number[][]>;
}

/** Vectors of different models cannot be compared, so a store keeps this id beside each one. */
export interface EmbeddingModel extends EmbeddingProvider {
  readonly modelId: string;
}

/** Named by what the caller does next. */
export type ModelFailure =
  /** An outage, a rate limit or a broken stream: try again. */
  | 'transient'
  | 'auth'
  | 'billing'
  /** Try again with a shorter prompt. */
  | 'context_overflow'
  /** The model takes no images, audio or files: try again without them. */
  | 'unsupported_media'
  /** Anything else that the provider refuses, such as an unknown model. */
  | 'rejected';

export class ModelError extends TroupeError {
  override name = 'ModelError';
  readonly failure: ModelFailure;
  readonly status: number | undefined;
  readonly retryAfterMs: number | undefined;

  constructor(
    failure: ModelFailure,
    message: string,
    options: ErrorOptions & { status?: number; retryAfterMs?: number } = {},
  ) {
    super('MODEL_ERROR', message, options);
    this.failure = failure;
    this.status = options.status;
    this.retryAfterMs = options.retryAfterMs;
  }
}
