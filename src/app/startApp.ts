/** Starts the app, and finds the address at which it, and no other server, answers. */
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { lastLines } from '../agents/call';
import { codeOf } from '../base/errors';
import { plainText } from '../base/terminalText';
import { followTree } from '../process/endTree';
import { Tail } from '../process/output';
import { readText } from '../workspace/files';
import type { Trouble, VisitJob } from './job';

export interface RunningApp {
  url: string;
  /** Why its pages cannot be trusted any more. */
  trouble(): Trouble | undefined;
  stop(): Promise<void>;
}

const PORT_TAKEN = /EADDRINUSE|address already in use|port \d+ is already in use|already running on port/i;
const PRINTED =
  /\b(?:(https?):\/\/)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d+)(\/[\w/-]*)?|\b(?:port|listening on)\W{1,3}(\d{2,5})\b/gi;
const POLL_MS = 50;

/** Whatever listens before the app starts is somebody else's, such as the user's own dev server. */
function listeningPorts(): Set<number> {
  if (process.platform === 'linux') {
    const table = ['tcp', 'tcp6'].map((name) => readText(`/proc/net/${name}`)).join('\n');
    return new Set(
      Array.from(table.matchAll(/:([0-9A-F]{4}) \S+ 0A /g), ([, port = '']) => Number.parseInt(port, 16)),
    );
  }
  const { stdout } = spawnSync('netstat', ['-an'], { windowsHide: true });
  return new Set(
    Array.from(String(stdout).matchAll(/[.:](\d+)\s+\S+\s+LISTEN/g), ([, port]) => Number(port)),
  );
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

async function answers(url: string, milliseconds: number): Promise<boolean> {
  try {
    const response = await fetch(url, {
      redirect: 'manual',
      headers: { accept: 'text/html' },
      signal: AbortSignal.timeout(milliseconds),
    });
    await response.body?.cancel();
    return true;
  } catch (error) {
    // A development certificate is no reason to wait.
    return /CERT|SIGNATURE/.test(codeOf((error as Error).cause) ?? '');
  }
}

export async function startApp({ app, cwd, timeoutSeconds }: VisitJob): Promise<RunningApp | Trouble> {
  const [taken, port] = [listeningPorts(), await freePort()];
  const withPort = (text: string): string => text.replace(/\$PORT\b|\$\{PORT\}/g, String(port));
  const given = app.url && withPort(app.url);
  const portOf = (url: string): number => Number(new URL(url).port || (url.startsWith('https') ? 443 : 80));
  if (given && taken.has(portOf(given)))
    return {
      kind: 'port-taken',
      message: `Another program is listening at ${given}. End it, or let the app take its port from PORT.`,
    };

  const mark = `RALPH_APP=${port}`;
  const env = {
    ...process.env,
    ELECTRON_RUN_AS_NODE: undefined,
    ...app.env,
    PORT: String(port),
    BROWSER: 'none',
    RALPH_APP: String(port),
  };
  // Some servers end with their input, so that stays open.
  const child = spawn(withPort(app.start), {
    cwd,
    env,
    shell: true,
    windowsHide: true,
    detached: process.platform !== 'win32',
  });
  const output = new Tail(8000);
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text: string) => output.add(text));
  let ending: string | undefined;
  child.on('error', (error) => (ending = `could not start: ${error.message}`));
  child.on('close', (code) => (ending ??= `exited with code ${code ?? 'none'}`));
  const tree = child.pid === undefined ? undefined : followTree(child.pid, mark);
  const stop = async (): Promise<void> => {
    await tree?.end();
  };
  const describe = (kind: Trouble['kind'], what: string): Trouble => ({
    kind,
    message:
      `The app, started with "${app.start}", ${what}.\n${lastLines(plainText(output.text), 25).join('\n')}`.trim(),
  });
  const trouble = (): Trouble | undefined =>
    PORT_TAKEN.test(output.text) && !/trying another|websocket|inspector/i.test(output.text)
      ? describe(
          'port-taken',
          'found its port taken. End the program that has it, or let the app take its port from PORT',
        )
      : ending === undefined
        ? undefined
        : describe('exits', ending);

  for (
    const deadline = Date.now() + timeoutSeconds * 1000;
    Date.now() < deadline && !trouble();
    await sleep(POLL_MS)
  ) {
    const printed = Array.from(
      plainText(output.text).matchAll(PRINTED),
      ([, scheme = 'http', named, path = '/', bare]) => `${scheme}://localhost:${named ?? bare ?? ''}${path}`,
    ).filter((url) => URL.canParse(url));
    const urls = given
      ? [given]
      : [...printed.filter((url) => portOf(url) === port), `http://localhost:${port}/`, ...printed];
    for (const url of new Set(urls))
      if (!taken.has(portOf(url)) && (await answers(url, Math.max(1, deadline - Date.now()))) && !trouble())
        return { url, trouble, stop };
  }
  const found = trouble() ?? describe('silent', `did not answer within ${timeoutSeconds} seconds`);
  await stop();
  return found;
}
