import { streamingProvider } from '../../models/answer.js';
import type { ChatMessage, ModelProvider } from '../../models/types.js';
import { estimateTokens, promptText } from '../../models/usage.js';
import { splitTurns } from './history.js';

/** Leaves the oldest turns of `history` out of each request until it fits. Nothing else is ever cut. */
export function withinContext(
  model: ModelProvider,
  history: readonly ChatMessage[],
  maxTokens: number,
): ModelProvider {
  const turns = splitTurns(history);
  return streamingProvider(model, (messages, config) => {
    let excess = estimateTokens(promptText(messages, config.tools)) - maxTokens;
    const dropped = new Set<ChatMessage>();
    for (const turn of turns) {
      if (excess <= 0) break;
      excess -= estimateTokens(promptText(turn));
      for (const message of turn) dropped.add(message);
    }
    return model.stream(
      messages.filter((message) => !dropped.has(message)),
      config,
    );
  });
}
