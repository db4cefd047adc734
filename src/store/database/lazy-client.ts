import type { Client } from './types.js';

type Call = (prisma: Client) => PromiseLike<unknown>;
type Methods = Record<string, (...args: unknown[]) => PromiseLike<unknown>>;

/** Has the shape of Prisma's client, and leaves it to `schedule` to make each call. */
export function clientThrough(schedule: (call: Call, method: string) => Promise<unknown>): Client {
  const methodOf =
    (model: string | undefined, method: string) =>
    (...args: unknown[]): Promise<unknown> =>
      schedule((prisma) => {
        const owner: Methods = model === undefined ? prisma : Reflect.get(prisma, model);
        return Reflect.apply(owner[method] as Methods[string], owner, args);
      }, method);
  return withMembers((name) =>
    name.startsWith('$') ? methodOf(undefined, name) : withMembers((method) => methodOf(name, method)),
  ) as Client;
}

function withMembers(memberFor: (name: string) => unknown): object {
  // With a `then`, it would be taken for a promise.
  const get = (target: object, name: string | symbol): unknown =>
    typeof name === 'symbol' || name === 'then' || name in target
      ? Reflect.get(target, name)
      : memberFor(name);
  return new Proxy({}, { get });
}
