import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { describeError, TroupeError } from '../core/errors.js';
import { version } from '../core/package.js';
import { adminTokenOf, reviewTokens } from './admin.js';
import type { Api, ApiParts } from './api/index.js';
import { consoleRoutes } from './console-files.js';
import { Gate } from './gate.js';
import type { ServerHost } from './host.js';
import { Recorder } from './metrics/recorder.js';
import { urlOf } from './origins.js';
import { Playground } from './playground.js';
import { pluginRoutes } from './plugin-routes.js';
import { answer, problem } from './problems.js';
import { Readiness } from './readiness.js';
import { issueSignInLink, localUrlOf } from './sign-in.js';
import { webhookRoutes } from './webhooks.js';

export interface RunningServer {
  /** With the port that it got, which matters when it asked for any. */
  readonly url: string;
  /** Opens the console, once. */
  signInLink(): Promise<string>;
  close(): Promise<void>;
}

export async function startServer(host: ServerHost): Promise<RunningServer> {
  const { settings, secrets, store, clock } = host;
  const gate = new Gate(adminTokenOf(settings), clock);
  secrets.add(gate.adminToken);
  reviewTokens(settings, gate.adminToken, host.logger);
  const playground = new Playground(host);
  await playground.resume();
  const app = routesOf({ ...host, gate, playground, readiness: new Readiness(host) });

  // The SDKs in this process must keep the standard Request and Response.
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  const wanted = { host: settings.get('SERVER_HOST'), port: settings.get('SERVER_PORT') };
  try {
    await once(server.listen(wanted), 'listening');
  } catch (error) {
    const cure = 'Set SERVER_PORT to a free port, and SERVER_HOST to an address of this machine.';
    throw new TroupeError(
      'CANNOT_LISTEN',
      `Cannot listen on ${wanted.host}:${wanted.port} (${describeError(error)}). ${cure}`,
    );
  }
  const { port } = server.address() as AddressInfo;
  return {
    url: urlOf(wanted.host, port),
    signInLink: () =>
      issueSignInLink(store, settings.get('TROUPE_CONSOLE_URL') ?? localUrlOf(settings, port), clock.now()),
    async close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

export function routesOf(parts: ApiParts): Hono {
  const { gateway, gate, readiness, settings, members, demo } = parts;
  const metricsToken = settings.get('TROUPE_METRICS_TOKEN');
  const app = new Hono();
  // The process is alive even while an account is not, so the answer is 200 and the body tells the rest.
  app.get('/healthz', () =>
    answer(parts, { status: 'ok', version, connections: gateway.status(), isDemo: demo && true }),
  );
  app.get('/readyz', async () => {
    const reasons = await readiness.reasons();
    const isReady = reasons.length === 0;
    return answer(parts, { status: isReady ? 'ready' : 'not_ready', reasons }, isReady ? 200 : 503);
  });
  const recorder = new Recorder();
  gateway.observe(recorder);
  let scrape: Promise<() => Promise<Response>> | undefined;
  // No cookie opens it, so any Host will do, and Prometheus may use whatever name it knows the node by.
  app.get('/metrics', async (request) => {
    gate.requireToken(request, metricsToken);
    scrape ??= import('./metrics/exposition.js').then(({ exposeMetrics }) =>
      exposeMetrics(parts, readiness, recorder),
    );
    return (await scrape)();
  });
  app.route('/', webhookRoutes(gateway));
  app.route('/', consoleRoutes(settings));
  let api: Promise<Api> | undefined;
  app.use('/api/*', async (request, next) => {
    api ??= import('./api/index.js').then(({ createApi }) => createApi(parts));
    return (await (await api)(request)) ?? next();
  });
  // Last, so that no plugin can take one of our paths.
  app.route(
    '/',
    pluginRoutes(
      members.map(({ engine }) => engine),
      gate,
    ),
  );
  app.onError((error, request) => problem(parts, error, request.req.routePath));
  return app;
}
