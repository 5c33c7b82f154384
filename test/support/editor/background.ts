import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { OnClose } from './types';

const READY_TIMEOUT_MS = 60_000;

/** Goes by parentage, since terminals and agents leave their parent's process group. */
function listTree(rootPid: number): number[] {
  const processes = execFileSync('ps', ['-A', '-o', 'pid=,ppid='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/).map(Number) as [pid: number, parent: number]);
  const tree = [rootPid];
  for (const member of tree) {
    tree.push(...processes.filter(([, parent]) => parent === member).map(([pid]) => pid));
  }
  return tree;
}

function killTree(rootPid: number): void {
  for (const pid of listTree(rootPid)) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch {
      // It ended after it was listed.
    }
  }
}

/** Starts a server, and resolves with the first group of `ready` once its output matches. */
export function startInBackground(
  command: string,
  args: string[],
  { env, ready, onClose }: { env: NodeJS.ProcessEnv; ready: RegExp; onClose: OnClose },
): Promise<string> {
  const child = spawn(command, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
  onClose(async () => {
    if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
    killTree(child.pid);
    await once(child, 'exit');
  });

  return new Promise((resolve, reject) => {
    let output = '';
    const fail = (reason: string) => reject(new Error(`${command} ${reason}:\n${output}`));
    setTimeout(() => fail('did not get ready'), READY_TIMEOUT_MS).unref();
    child.on('error', reject).on('exit', (code) => fail(`exited with ${code}`));
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        output += chunk;
        const found = ready.exec(output)?.[1];
        if (found) resolve(found);
      });
    }
  });
}
