import { z } from 'zod';
import { ROUTES, type Route } from '../../src/server/api/routes.js';
import { Health, Readiness } from '../../src/server/api/schemas/agents.js';
import { Problem } from '../../src/server/api/schemas/common.js';
import { routesOf } from '../../src/server/index.js';
import { STATUS_BY_CODE } from '../../src/server/problems.js';

type Schema = z.core.JSONSchema.JSONSchema;

/** One line a field, so that a diff shows just what went. */
function fieldsOf(path: string, schema: Schema): string[] {
  const { properties, required = [], items, anyOf, oneOf, type = 'any' } = schema;
  const choices = anyOf ?? oneOf;
  if (choices) return [...new Set(choices.flatMap((choice) => fieldsOf(path, choice)))];
  if (items) return fieldsOf(`${path}[]`, items as Schema);
  if (properties) {
    return Object.entries(properties).flatMap(([name, field]) =>
      fieldsOf(`${path}.${name}${required.includes(name) ? '' : '?'}`, field as Schema),
    );
  }
  const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  return [`${path}: ${values?.map((value) => JSON.stringify(value)).join(' | ') ?? type}`];
}

/** What the server mounts beside the admin API. Mounting reads next to nothing of a gateway. */
function otherRoutes(): Record<string, Partial<Route>> {
  const answers: Record<string, z.ZodType> = { 'GET /healthz': Health, 'GET /readyz': Readiness };
  const { routes } = routesOf({ gateway: { observe() {} }, settings: new Map(), members: [] } as never);
  const names = routes
    .filter(({ path }) => !path.includes('*'))
    .map(({ method, path }) => `${method} ${path}`);
  return Object.fromEntries(names.map((name) => [name, { answer: answers[name] }]));
}

export function refusalLines(): string[] {
  return [
    'Any route, when it fails',
    ...fieldsOf('  answer', z.toJSONSchema(Problem)),
    ...Object.entries(STATUS_BY_CODE)
      .map(([code, status]) => `  ${status} ${code}`)
      .sort(),
  ];
}

export function routeLines(): string[] {
  return Object.entries<Partial<Route>>({ ...ROUTES, ...otherRoutes() })
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([name, route]) => [
      name,
      ...(['params', 'query', 'body', 'answer'] as const).flatMap((part) => {
        const schema = route[part];
        const io = part === 'answer' ? 'output' : 'input';
        return schema ? fieldsOf(`  ${part}`, z.toJSONSchema(schema, { io })) : [];
      }),
    ]);
}
