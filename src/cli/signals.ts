/** Under `npm start`, one Ctrl-C arrives twice: from the terminal, and from npm. */
const ECHO_MS = 1000;
/** The exit codes that a shell gives for SIGINT and SIGTERM. */
export const INTERRUPTED = 130;
export const TERMINATED = 143;

/** Resolves at the first SIGTERM or SIGINT. A later Ctrl-C ends the process at once, which loses nothing. */
export function untilSignalled(): Promise<void> {
  let firstAt: number | undefined;
  return new Promise((resolve) => {
    const onSignal = (signal: NodeJS.Signals): void => {
      if (signal === 'SIGINT' && firstAt !== undefined && Date.now() - firstAt > ECHO_MS)
        process.exit(INTERRUPTED);
      firstAt ??= Date.now();
      resolve();
    };
    process.on('SIGTERM', onSignal).on('SIGINT', onSignal);
  });
}
