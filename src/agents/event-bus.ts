import { describeError } from '../core/errors.js';
import type { MessageContent } from '../models/types.js';
import type { RunOutput, ToolResult } from './types.js';

export interface AgentEvents {
  'run.start': { runId: string; agentName: string; input: MessageContent };
  'run.complete': { runId: string; output: RunOutput };
  'run.error': { runId: string; error: Error };
  /** A piece of streamed text. */
  'run.stream.chunk': { runId: string; chunk: string };
  'tool.call': { runId: string; toolName: string; args: Record<string, unknown> };
  'tool.result': { runId: string; toolName: string; result: string | ToolResult };
  /** Summarising or extracting facts failed. The run itself did not. */
  'memory.error': { runId: string; error: Error };
}

type EventName = keyof AgentEvents;
type Listener<Name extends EventName> = (data: AgentEvents[Name]) => unknown;

interface Subscription {
  name: EventName;
  listener: (data: never) => unknown;
  once: boolean;
}

/** Listeners only watch: one that fails becomes a process warning, and disturbs neither the run nor the others. */
export class EventBus {
  #subscriptions: readonly Subscription[] = [];

  on<Name extends EventName>(name: Name, listener: Listener<Name>): this {
    this.#subscriptions = [...this.#subscriptions, { name, listener, once: false }];
    return this;
  }

  once<Name extends EventName>(name: Name, listener: Listener<Name>): this {
    this.#subscriptions = [...this.#subscriptions, { name, listener, once: true }];
    return this;
  }

  off<Name extends EventName>(name: Name, listener: Listener<Name>): this {
    return this.#remove((each) => each.name === name && each.listener === listener);
  }

  /** Returns whether anyone was listening. */
  emit<Name extends EventName>(name: Name, data: AgentEvents[Name]): boolean {
    const due = this.#subscriptions.filter((each) => each.name === name);
    this.#remove((each) => each.name === name && each.once);
    for (const { listener } of due) void notify(name, listener as Listener<Name>, data);
    return due.length > 0;
  }

  #remove(matches: (subscription: Subscription) => boolean): this {
    this.#subscriptions = this.#subscriptions.filter((each) => !matches(each));
    return this;
  }
}

async function notify<Name extends EventName>(
  name: Name,
  listener: Listener<Name>,
  data: AgentEvents[Name],
): Promise<void> {
  try {
    await listener(data);
  } catch (error) {
    process.emitWarning(`A listener for ${name} failed: ${describeError(error)}`, 'TroupeWarning');
  }
}
