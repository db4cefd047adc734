import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { RequestOf } from '../../server/api/routes.js';
import { call, type ItemOf } from '../lib/api.js';
import { dayAndTime, platformName } from '../lib/format.js';
import { SLOW_MS, useAction } from '../lib/remote.js';
import { ActionButton, Confirm } from '../ui/controls.js';
import { Card, Empty, Page } from '../ui/layout.js';
import { PlatformMark, When } from '../ui/marks.js';
import { Paged } from '../ui/paged.js';
import { Line } from '../ui/script.js';

type Approval = ItemOf<'GET /api/approvals'>;
type Decision = RequestOf<'POST /api/approvals/:code'>['body'];

const decide = async ({ code }: Approval, body: Decision): Promise<string> =>
  (await call('POST /api/approvals/:code', { params: { code }, body })).outcome;

/** Invisible characters are spelt out, because they can hide or reorder what an operator is agreeing to. */
const plainJson = (value: unknown): string =>
  JSON.stringify(value, null, 2).replace(/(?!\n)[\p{C}\p{Zl}\p{Zp}]/gu, (found) =>
    found.replace(/./g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
  );

const editable = ({ call: held, texts }: Approval): string =>
  held ? plainJson(held.arguments) : texts.join('\n---\n');

/** An approved post leaves the list by itself, which must not move another's buttons under the pointer. */
const undecidedFirst = (approvals: Approval[]): Approval[] =>
  approvals.toSorted((a, b) => Number(a.state === 'approved') - Number(b.state === 'approved'));

export function Approvals(): VNode {
  const empty = (
    <div class="card">
      <Empty title="Nothing waits in the wings">
        Tool calls that need approval wait here. With <code>TWITTER_APPROVAL_ENABLED=true</code>, so does
        every post and reply on X.
      </Empty>
    </div>
  );
  return (
    <Page
      title="Approvals"
      lead="None of this happens until an operator agrees. The first decision holds, here or in a chat."
    >
      <Paged load={(cursor) => call('GET /api/approvals', { query: { cursor } })} order="other" empty={empty}>
        {(approvals) =>
          undecidedFirst(approvals).map((approval) => (
            <Request key={`${approval.code} ${approval.state}`} approval={approval} />
          ))
        }
      </Paged>
      <Paged load={(cursor) => call('GET /api/drafts', { query: { cursor } })} everyMs={SLOW_MS} empty={null}>
        {(drafts) => <Drafts drafts={drafts} />}
      </Paged>
    </Page>
  );
}

function Request({ approval }: { approval: Approval }): VNode {
  const { agentName, source, chat, asked, call: held, texts, files, code, expiresAt, notBefore } = approval;
  const isApproved = approval.state === 'approved';
  const saying = asked.length > 0 ? 'reply' : 'post';
  const title = `${agentName} ${isApproved ? 'will' : 'wants to'} ${held ? `run ${held.name}` : `${saying} on ${platformName(source)}`}`;
  return (
    <section class="card stack" aria-label={title}>
      <div class="entry">
        <PlatformMark source={source} />
        <div class="grow">
          <h2>{title}</h2>
          <p class="soft">
            {chat && (
              <>
                <bdi>{chat}</bdi> ·{' '}
              </>
            )}
            Code {code} · Asked <When at={approval.createdAt} />
            {expiresAt !== undefined && (
              <>
                {' '}
                · Expires <When at={expiresAt} />
              </>
            )}
            {notBefore !== undefined && (
              <>
                {' '}
                · Approved, and not sent before <When at={notBefore} as={dayAndTime} />
              </>
            )}
          </p>
        </div>
      </div>
      <div>
        {asked.map(({ id, by, text }) => (
          <Line key={id} line={{ author: by, text }} />
        ))}
        {texts.map((text, index) => (
          <Line key={index} line={{ author: agentName, fromAgent: true, text }} />
        ))}
      </div>
      {held && <pre>{editable(approval)}</pre>}
      {files.length > 0 && <p class="soft words">Attached: {files.join(', ')}</p>}
      {isApproved ? <TakeBack approval={approval} /> : <Decisions approval={approval} />}
    </section>
  );
}

function Decisions({ approval }: { approval: Approval }): VNode {
  const action = useAction();
  const [isEditing, setEditing] = useState(false);
  return (
    <>
      <div class="row">
        <ActionButton action={action} tone="primary" change={() => decide(approval, { choice: 'approve' })}>
          Approve
        </ActionButton>
        <button class="button" type="button" onClick={() => setEditing(true)}>
          Edit
        </button>
        <ActionButton action={action} change={() => decide(approval, { choice: 'reject' })}>
          Reject
        </ActionButton>
      </div>
      {isEditing && <Editor approval={approval} onClose={() => setEditing(false)} />}
    </>
  );
}

function TakeBack({ approval }: { approval: Approval }): VNode {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <div class="row">
        <button class="button" type="button" onClick={() => setAsking(true)}>
          Take back
        </button>
      </div>
      {isAsking && (
        <Confirm
          title="Take this post back?"
          verb="Take back"
          tone="danger"
          change={() => decide(approval, { choice: 'reject' })}
          onClose={() => setAsking(false)}
        >
          <blockquote class="words">{approval.texts.join('\n\n')}</blockquote>
          <p class="soft">It will not be published, and cannot be approved again.</p>
        </Confirm>
      )}
    </>
  );
}

function Editor({ approval, onClose }: { approval: Approval; onClose(): void }): VNode {
  const [edit, setEdit] = useState(editable(approval));
  return (
    <Confirm
      title="Approve with a change"
      verb="Approve this"
      tone="primary"
      change={() => decide(approval, { choice: 'approve', edit })}
      onClose={onClose}
    >
      <label class="stack tight">
        <span class="label">{approval.call ? 'Arguments, as JSON' : 'Text'}</span>
        <textarea rows={7} required value={edit} onInput={(event) => setEdit(event.currentTarget.value)} />
      </label>
      <p class="soft">
        {approval.call
          ? 'Many ElizaOS actions read the conversation and ignore arguments. Reject those rather than edit.'
          : 'In a post, a line of --- starts the next post of a thread.'}
      </p>
    </Confirm>
  );
}

function Drafts({ drafts }: { drafts: ItemOf<'GET /api/drafts'>[] }): VNode {
  return (
    <Card title="Dry run" aside="Written for X, and never sent">
      {drafts.map(({ id, agentName = 'Agent', texts, at }) => (
        <Line key={id} line={{ author: agentName, fromAgent: true, text: texts.join('\n\n'), at }} />
      ))}
    </Card>
  );
}
