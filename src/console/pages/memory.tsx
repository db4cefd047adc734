import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { AnswerOf } from '../../server/api/routes.js';
import { call, type ItemOf } from '../lib/api.js';
import { dotted, plural } from '../lib/format.js';
import { type Remote, SLOW_MS } from '../lib/remote.js';
import { Choices, Confirm, Search } from '../ui/controls.js';
import { Empty, Loaded, Page } from '../ui/layout.js';
import { When } from '../ui/marks.js';
import { Paged } from '../ui/paged.js';

type Item = ItemOf<'GET /api/memories'>;

const KINDS = [
  ['messages', 'Messages'],
  ['facts', 'Facts'],
  ['summaries', 'Summaries'],
  ['knowledge', 'Knowledge'],
] as const;
type Kind = (typeof KINDS)[number][0];

const ORIGINS: Record<Kind, string> = {
  messages: 'What people and agents say is kept here, and recalled when it matters.',
  facts: 'Agents note facts about people after a conversation, if their settings allow it.',
  summaries: 'A long conversation is summed up here, if the agent’s settings allow it.',
  knowledge: 'List texts, files or folders under "knowledge" in a character’s file.',
};

export function Memory(): VNode {
  const [kind, setKind] = useState<Kind>('messages');
  const [q, setQ] = useState('');
  const [doomed, setDoomed] = useState<Item>();
  const empty = q ? (
    <Empty title="Nothing matches">Try other words, or another kind of memory.</Empty>
  ) : (
    <Empty title={`No ${kind} yet`}>{ORIGINS[kind]}</Empty>
  );
  return (
    <Page title="Memory" lead="What the agents remember, and the knowledge that you gave them.">
      <div class="toolbar">
        <Choices label="Kind of memory" options={KINDS} value={kind} onChoose={setKind} />
        <Search label={`Search ${kind}`} verb="Search" onSearch={setQ} />
      </div>
      {kind === 'knowledge' && (
        <p class="soft">To remove a passage, change its file or the character’s list of knowledge.</p>
      )}
      <div class="card">
        <Paged
          key={`${kind} ${q}`}
          load={(cursor) => call('GET /api/memories', { query: { kind, q, cursor } })}
          everyMs={SLOW_MS}
          order={q ? 'other' : 'newest'}
          empty={empty}
        >
          {(items) => (
            <ul class="list">
              {items.map((item) => (
                <li key={item.id} class="entry">
                  <div class="grow">
                    <p class="words">{item.text}</p>
                    <p class="soft">
                      {dotted(item.author, item.origin)} · <When at={item.at} />
                    </p>
                  </div>
                  {kind !== 'knowledge' && (
                    <button class="button quiet" type="button" onClick={() => setDoomed(item)}>
                      Erase
                    </button>
                  )}
                </li>
              ))}
            </ul>
          )}
        </Paged>
      </div>
      {doomed && <Eraser item={doomed} onClose={() => setDoomed(undefined)} />}
    </Page>
  );
}

function Eraser({ item: { id, text, person, author }, onClose }: { item: Item; onClose(): void }): VNode {
  const [scope, setScope] = useState<'memory' | 'person'>('memory');
  const forgotten = scope === 'person' ? person : undefined;
  const erase = async (): Promise<string> => {
    if (forgotten) await call('DELETE /api/people/:person', { params: { person: forgotten } });
    else await call('DELETE /api/memories/:id', { params: { id } });
    return 'Erased.';
  };
  return (
    <Confirm title="Erase for good?" verb="Erase" tone="danger" change={erase} onClose={onClose}>
      {person && (
        <div>
          <Choices
            label="What to erase"
            options={[
              ['memory', 'This memory'],
              ['person', `All about ${author ?? person}`],
            ]}
            value={scope}
            onChoose={setScope}
          />
        </div>
      )}
      {forgotten ? <Holdings person={forgotten} /> : <blockquote class="words">{text}</blockquote>}
      <p class="soft">
        All that was derived from it goes too. This cannot be undone, and deletes nothing on the platform.
      </p>
    </Confirm>
  );
}

function Holdings({ person }: { person: string }): VNode {
  const [remote, setRemote] = useState<Remote<AnswerOf<'GET /api/people/:person'>>>({});
  // Read once, because after the erasure there is nobody to ask about.
  useEffect(() => {
    call('GET /api/people/:person', { params: { person } }).then(
      (data) => setRemote({ data }),
      (error: Error) => setRemote({ error }),
    );
  }, [person]);
  return (
    <Loaded remote={remote}>
      {({ accounts, messages, rooms }) => (
        <p class="words">
          {plural(messages, 'message')} in {plural(rooms, 'room')}, by{' '}
          {accounts.map((account, index) => (
            <span key={account.person}>
              {index > 0 && ', '}
              <bdi>{account.name}</bdi> ({account.person})
            </span>
          ))}
          .
        </p>
      )}
    </Loaded>
  );
}
