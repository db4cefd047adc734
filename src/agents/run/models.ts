import { abandonOnAbort } from '../../core/deadline.js';
import { callChunks, streamingProvider } from '../../models/answer.js';
import { textOf } from '../../models/content.js';
import type { ModelProvider, ModelResponse, StreamChunk } from '../../models/types.js';
import { type RetryConfig, withRetry } from '../retry.js';
import type { RunHost } from './host.js';

interface ModelUse {
  host: RunHost;
  signal: AbortSignal;
  apiKey?: string;
  retry?: Partial<RetryConfig>;
}

/** A model as one run uses it: with the run's key and signal, retried, and wrapped by the host. */
export function modelForRun(model: ModelProvider, { host, signal, apiKey, retry }: ModelUse): ModelProvider {
  const retried = host.streams ? askingForStreams(model, retry) : askingForWholes(model, retry);
  const wrapped = host.wrapModel?.(retried) ?? retried;
  return streamingProvider(model, (messages, config) =>
    wrapped.stream(messages, { ...config, apiKey, signal }),
  );
}

/** A run's key was meant for its main model, and must not travel to another provider. */
export function keyFor(
  target: { providerId: string },
  main: { providerId: string },
  apiKey: string | undefined,
): string | undefined {
  return target.providerId === main.providerId ? apiKey : undefined;
}

/** Tries again only until the first chunk: after that, a second attempt would show text twice. */
function askingForStreams(model: ModelProvider, retry: ModelUse['retry']): ModelProvider {
  return streamingProvider(model, async function* (messages, config) {
    const { signal } = config;
    const open = async (): Promise<[AsyncGenerator<StreamChunk>, IteratorResult<StreamChunk>]> => {
      const stream = untilAborted(model.stream(messages, config), signal);
      return [stream, await stream.next()];
    };
    const [stream, first] = await withRetry(open, { ...retry, signal });
    try {
      if (!first.done) yield first.value;
      yield* stream;
    } finally {
      await stream.return(undefined);
    }
  });
}

/** A user's own provider may take no notice of the signal. */
async function* untilAborted<T>(
  source: AsyncGenerator<T>,
  signal: AbortSignal | undefined,
): AsyncGenerator<T> {
  if (!signal) return yield* source;
  try {
    for (;;) {
      const next = await abandonOnAbort(source.next(), signal);
      if (next.done) return;
      yield next.value;
    }
  } finally {
    await abandonOnAbort(source.return(undefined), signal);
  }
}

function askingForWholes(model: ModelProvider, retry: ModelUse['retry']): ModelProvider {
  return streamingProvider(model, async function* (messages, config) {
    const { signal } = config;
    const answer = withRetry(() => model.generate(messages, config), { ...retry, signal });
    yield* chunksOf(await (signal ? abandonOnAbort(answer, signal) : answer));
  });
}

function* chunksOf({
  message,
  thinking,
  finishReason,
  usage,
  responseId,
}: ModelResponse): Generator<StreamChunk> {
  const text = textOf(message.content ?? null);
  if (thinking) yield { type: 'thinking', text: thinking };
  if (text) yield { type: 'text', text };
  for (const call of message.toolCalls ?? [])
    yield* callChunks({ ...call, json: call.malformedArguments ?? JSON.stringify(call.arguments ?? {}) });
  yield { type: 'finish', finishReason, usage, responseId, providerState: message.providerState };
}
