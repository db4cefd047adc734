import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { call, isSignedIn, type Status, Unreachable } from './lib/api.js';
import { news, useAction, useRemote } from './lib/remote.js';
import { linkTo, type Place, place } from './lib/router.js';
import { useSignal } from './lib/signal.js';
import { Approvals } from './pages/approvals.js';
import { Audit } from './pages/audit.js';
import { Failures } from './pages/failures.js';
import { Memory } from './pages/memory.js';
import { Overview } from './pages/overview.js';
import { Playground } from './pages/playground.js';
import { RoomPage } from './pages/room.js';
import { Rooms } from './pages/rooms.js';
import { SignedOut } from './pages/signed-out.js';
import { TracePage } from './pages/trace.js';
import { Why } from './pages/why.js';
import { Brand, Icon, type IconName } from './ui/icon.js';
import { Empty, OutageShown, Page } from './ui/layout.js';
import { ThemeSwitch } from './ui/theme.js';

const NEWS_MS = 8000;

interface Section {
  path: string;
  label: string;
  icon: IconName;
  waiting?(status: Status): number;
}

const SECTIONS: Section[] = [
  { path: '', label: 'Overview', icon: 'overview' },
  { path: 'rooms', label: 'Rooms', icon: 'rooms' },
  { path: 'why', label: 'Why', icon: 'why' },
  { path: 'approvals', label: 'Approvals', icon: 'approvals', waiting: (status) => status.waitingApprovals },
  { path: 'failures', label: 'Failures', icon: 'failures', waiting: (status) => status.failures },
  { path: 'memory', label: 'Memory', icon: 'memory' },
  { path: 'audit', label: 'Audit log', icon: 'audit' },
  { path: 'playground', label: 'Playground', icon: 'playground' },
];

function pageAt({ section, id }: Place, status: Status | undefined): VNode {
  const pages: Record<string, VNode> = {
    '': <Overview status={status} />,
    rooms: id ? <RoomPage key={id} id={id} /> : <Rooms />,
    why: id ? <TracePage key={id} id={id} /> : <Why />,
    approvals: <Approvals />,
    failures: <Failures />,
    memory: <Memory />,
    audit: <Audit />,
    playground: <Playground isDemo={status?.isDemo ?? false} />,
  };
  return (
    new Map(Object.entries(pages)).get(section) ?? (
      <Page title="No such page">
        <Empty title="Nothing is on here">Choose a page from the menu.</Empty>
      </Page>
    )
  );
}

export function Console({ refusal }: { refusal: Error | undefined }): VNode {
  const [hasEntered, setEntered] = useState(false);
  if (useSignal(isSignedIn)) return <Shell onEnter={() => setEntered(true)} />;
  // A refused link is not why a session that worked has ended.
  return <SignedOut refusal={hasEntered ? undefined : refusal} />;
}

function Shell({ onEnter }: { onEnter(): void }): VNode {
  const { data: status, error } = useRemote('status', () => call('GET /api/status', {}));
  useLayoutEffect(() => status && onEnter(), [status]);
  const here = useSignal(place);
  const main = useRef<HTMLElement>(null);
  const toHeading = (): void => main.current?.querySelector('h1')?.focus({ preventScroll: true });
  const first = useRef(here);
  useLayoutEffect(() => {
    if (here === first.current) return;
    scrollTo(0, 0);
    toHeading();
  }, [here]);
  // Until the first answer it is not known whether this browser is signed in.
  if (!status && !error) return <p class="loading empty">Loading…</p>;
  return (
    <div class="shell">
      <button class="skip button" type="button" onClick={toHeading}>
        Skip to the page
      </button>
      <Wings section={here.section} status={status} />
      <main ref={main}>
        {error && (
          <p class="notice warn outage" role="alert">
            <strong>
              {error instanceof Unreachable ? 'Connection lost.' : 'The gateway is in trouble.'}
            </strong>{' '}
            {error.message} What you see may be out of date. Trying again…
          </p>
        )}
        <OutageShown.Provider value={error !== undefined}>{pageAt(here, status)}</OutageShown.Provider>
      </main>
      <News />
    </div>
  );
}

function Wings({ section, status }: { section: string; status: Status | undefined }): VNode {
  const action = useAction();
  const signOut = (): Promise<boolean> =>
    action.run(async () => {
      await call('DELETE /api/session', {});
      isSignedIn.set(false);
      news.set(undefined);
      return undefined;
    });
  return (
    <header class="wings">
      <div class="wings-inner">
        <Brand />
        <nav aria-label="Pages">
          <ul>
            {SECTIONS.map(({ path, label, icon, waiting }) => {
              const count = (status && waiting?.(status)) ?? 0;
              return (
                <li key={path}>
                  <a
                    class="wing-link"
                    href={linkTo(path)}
                    aria-current={path === section ? 'page' : undefined}
                  >
                    <Icon name={icon} />
                    {label}
                    {count > 0 && (
                      <span class="count">
                        {count}
                        <span class="unseen"> waiting</span>
                      </span>
                    )}
                  </a>
                </li>
              );
            })}
          </ul>
        </nav>
        <div class="wings-foot">
          <ThemeSwitch />
          <button class="wing-link" type="button" onClick={signOut}>
            <Icon name="leave" />
            Sign out
          </button>
        </div>
      </div>
    </header>
  );
}

function News(): VNode {
  const latest = useSignal(news);
  useEffect(() => {
    const timer = latest && window.setTimeout(() => news.set(undefined), NEWS_MS);
    return () => clearTimeout(timer);
  }, [latest]);
  return (
    <div class="toasts" role="status">
      {latest && <p class={latest.isFailure ? 'failure' : undefined}>{latest.text}</p>}
    </div>
  );
}
