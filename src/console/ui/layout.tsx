import { type ComponentChildren, createContext, type VNode } from 'preact';
import { useContext, useEffect } from 'preact/hooks';
import { Unreachable } from '../lib/api.js';
import type { Remote } from '../lib/remote.js';

interface PageProps {
  title: string;
  lead?: ComponentChildren;
  back?: { href: string; label: string };
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, lead, back, tools, children }: PageProps): VNode {
  useEffect(() => {
    document.title = `${title} · Troupe`;
  }, [title]);
  return (
    <div class="stack">
      <div class="page-head">
        <div>
          {back && (
            <a class="back" href={back.href}>
              <span aria-hidden="true">← </span>
              {back.label}
            </a>
          )}
          <h1 tabIndex={-1}>{title}</h1>
          {lead && <p class="lead">{lead}</p>}
        </div>
        {tools}
      </div>
      {children}
    </div>
  );
}

interface CardProps {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, aside, children }: CardProps): VNode {
  return (
    <section class="card" aria-label={title}>
      <div class="card-head row apart">
        <h2>{title}</h2>
        {aside && <div class="soft">{aside}</div>}
      </div>
      {children}
    </section>
  );
}

export function Empty({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <p class="title">{title}</p>
      <p>{children}</p>
    </div>
  );
}

export function Problem({ error }: { error: Error | undefined }): VNode | null {
  if (!error) return null;
  return (
    <p class="notice bad words" role="alert">
      {error.message}
    </p>
  );
}

/** A lost connection is told once, above the page. A request that alone gets no answer is told where it is. */
export const OutageShown = createContext(false);

interface LoadedProps<Data> {
  remote: Remote<Data>;
  children(data: Data): ComponentChildren;
}

export function Loaded<Data>({ remote: { data, error }, children }: LoadedProps<Data>): VNode {
  const isOutageShown = useContext(OutageShown);
  if (data === undefined) return error ? <Problem error={error} /> : <p class="loading empty">Loading…</p>;
  return (
    <>
      <Problem error={error instanceof Unreachable && isOutageShown ? undefined : error} />
      {children(data)}
    </>
  );
}

/** Rows without a value are left out. */
export function Facts({ rows }: { rows: Record<string, ComponentChildren> }): VNode {
  return (
    <dl class="facts">
      {Object.entries(rows).flatMap(([name, value]) =>
        value ? [<dt key={name}>{name}</dt>, <dd key={`${name}:`}>{value}</dd>] : [],
      )}
    </dl>
  );
}
