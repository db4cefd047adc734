import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AnswerOf } from '../../server/api/routes.js';
import { type Agent, call } from '../lib/api.js';
import { LIVE_MS, SLOW_MS, useAction, useRemote } from '../lib/remote.js';
import { Choices } from '../ui/controls.js';
import { Icon } from '../ui/icon.js';
import { Empty, Loaded, Page } from '../ui/layout.js';
import { Initial, PlatformMark } from '../ui/marks.js';
import { Direction, Line, Script } from '../ui/script.js';

/** The choice that is no agent's id. */
const SIMULATED = 'simulated';

type Chat = AnswerOf<'GET /api/agents/:id/playground'>;

export function Playground({ isDemo }: { isDemo: boolean }): VNode {
  const remote = useRemote('agents', () => call('GET /api/agents', {}), SLOW_MS);
  const agents = remote.data?.agents ?? [];
  const options = agents.map(({ id, name }): [string, string] => [id, name]);
  if (isDemo) options.unshift([SIMULATED, 'Four platforms']);
  const [chosen, choose] = useState<string>();
  // The chosen agent may be gone after a restart.
  const [current = ''] = options.find(([id]) => id === chosen) ?? options[0] ?? [];
  const agent = agents.find(({ id }) => id === current);
  return (
    <Page
      title="Playground"
      lead={
        current === SIMULATED
          ? 'The real connectors, talking to simulated platforms. Write in any of them.'
          : 'A direct chat through the gateway. Its tools are real, and it counts against the budget.'
      }
      tools={
        options.length > 1 && (
          <Choices label="Where to talk" options={options} value={current} onChoose={choose} />
        )
      }
    >
      <Loaded remote={remote}>
        {() => (agent ? <AgentChat key={agent.id} agent={agent} /> : <Platforms />)}
      </Loaded>
    </Page>
  );
}

function AgentChat({ agent: { id, name, model } }: { agent: Agent }): VNode {
  const remote = useRemote(id, () => call('GET /api/agents/:id/playground', { params: { id } }), LIVE_MS);
  return (
    <Loaded remote={remote}>
      {(chat) => (
        <Pane
          name={name}
          mark={<Initial name={name} />}
          note={model}
          chat={chat}
          say={(text) => call('POST /api/agents/:id/playground', { params: { id }, body: { text } })}
        />
      )}
    </Loaded>
  );
}

function Platforms(): VNode {
  const remote = useRemote('demo', () => call('GET /api/demo', {}), LIVE_MS);
  return (
    <Loaded remote={remote}>
      {({ platforms }) => (
        <div class="platforms">
          {platforms.map(({ source, name, lines }) => (
            <Pane
              key={source}
              name={name}
              mark={<PlatformMark source={source} />}
              note="Simulated"
              chat={{ lines, isBusy: false }}
              say={(text) => call('POST /api/demo/:source', { params: { source }, body: { text } })}
            />
          ))}
        </div>
      )}
    </Loaded>
  );
}

interface PaneProps {
  name: string;
  mark: ComponentChildren;
  note: string | undefined;
  chat: Chat;
  say(text: string): Promise<unknown>;
}

function Pane({ name, mark, note, chat, say }: PaneProps): VNode {
  return (
    <section class="card pane" aria-label={name}>
      <div class="entry">
        {mark}
        <div>
          <h2>{name}</h2>
          <p class="soft">{note}</p>
        </div>
      </div>
      <Script label={`Chat: ${name}`} ending={chat}>
        {chat.lines.length === 0 && <Empty title="The stage is yours">Say something to begin.</Empty>}
        {chat.lines.map((line) => (
          <Line key={line.id} line={line}>
            {line.messageId && <Direction id={line.messageId}>See the trace</Direction>}
          </Line>
        ))}
        {chat.isBusy && <p class="soft thinking">{name} is thinking…</p>}
      </Script>
      <Composer label={`Message ${name}`} say={say} />
    </section>
  );
}

function Composer({ label, say }: { label: string; say: PaneProps['say'] }): VNode {
  const [text, setText] = useState('');
  const action = useAction();
  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (!text.trim()) return;
    const isSent = await action.run(() => say(text).then(() => undefined));
    // What was typed in the meantime stays.
    if (isSent) setText((now) => (now.startsWith(text) ? now.slice(text.length) : now));
  };
  return (
    <form class="line-form" onSubmit={submit}>
      <input
        aria-label={label}
        placeholder={label}
        autocomplete="off"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <button class="button primary square" type="submit" aria-label="Send" aria-disabled={action.isBusy}>
        <Icon name="send" />
      </button>
    </form>
  );
}
