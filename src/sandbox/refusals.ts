/** Finds out what the sandbox has refused a command, and says how to allow it. */
import { homedir } from 'node:os';
import type { Access } from './access';
import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join, relative } from 'node:path';
import { Tail } from '../process/output';
import type { SandboxMode } from '../workspace/configSchema';
import { isInside } from '../workspace/files';

export interface Refusal {
  /** `hosts` and `write` are the keys under `sandbox` in the config that would allow it. `protected` is what none can. */
  kind: 'hosts' | 'write' | 'socket' | 'protected';
  target: string;
  /** The command's output names it, so it may be why the command has failed. */
  isMentioned: boolean;
}

// Programs try these all the time, and do without.
const HARMLESS = /^\/(?:dev|proc|sys)\/|\/__pycache__|\.lock$|\/\.claude\.json/;
const MOST_REFUSALS = 8;

const READ_ONLY = /read-only file system/i;
const PATH = String.raw`(?<![\w.])\/[^\s'"‘’\x60\\:()]+`;
// Programs put the path before the error or after it.
const REFUSED_WRITES = [
  new RegExp(String.raw`(${PATH})(?:[\s'"’\x60:(]|\\n|Caused by)+read-only file system`, 'gi'),
  new RegExp(String.raw`read-only file system[,:] [a-z ]*'(${PATH})`, 'gi'),
];
const REFUSED_SOCKET = /\b(?:listen|connect) EPERM\b/;

/** Bubblewrap reports nothing, so the command's own complaints count too. */
export class RefusalWatch {
  private readonly output = new Tail(64 * 1024);
  private readonly complaints = new Set<string>();
  private lastPiece = '';

  constructor(
    private readonly access: Access,
    private readonly mode: SandboxMode,
  ) {}

  read(text: string): void {
    this.output.add(text);
    const joined = this.lastPiece + text;
    this.lastPiece = joined.slice(-1000);
    if (this.complaints.size > 10 * MOST_REFUSALS || !READ_ONLY.test(joined)) return;
    for (const pattern of REFUSED_WRITES)
      for (const [, path = ''] of joined.matchAll(pattern)) if (!this.isOpen(path)) this.complaints.add(path);
  }

  /** `lines` are sandbox-runtime's. */
  refusals(lines: readonly string[]): Refusal[] {
    const { text } = this.output;
    const logged = lines.flatMap((line): Refusal | Refusal[] => {
      const [, host, port = ''] = /network-outbound (\S+)(:\d+)/.exec(line) ?? [];
      if (host)
        return {
          kind: 'hosts',
          target: host + port.replace(/^:(?:443|80)$/, ''),
          isMentioned: text.includes(host),
        };
      const [, action = '', path] = /deny\S* (\S+) (\/.*)/.exec(line) ?? [];
      const isWrite =
        path && !/read|mach|network/.test(action) && !(/mkdir/.test(action) && existsSync(path));
      return isWrite ? this.refusedWrite(path, text.includes(path)) : [];
    });
    const isSocket = this.mode === 'full' && REFUSED_SOCKET.test(text);
    const all = [
      ...logged,
      ...[...this.complaints].flatMap((path) => this.refusedWrite(path, true)),
      ...(isSocket ? [{ kind: 'socket', target: '', isMentioned: true } as const] : []),
    ];
    return [...new Map(all.map((refusal) => [refusal.target, refusal])).values()].slice(0, MOST_REFUSALS);
  }

  private innermost(path: string): string | undefined {
    const { write, keep, closed } = this.access;
    return [...write, ...keep, ...closed]
      .filter((each) => isInside(each, path))
      .sort((a, b) => b.length - a.length)[0];
  }

  private isOpen(path: string): boolean {
    return this.access.write.includes(this.innermost(path) ?? '');
  }

  private refusedWrite(path: string, isMentioned: boolean): Refusal[] {
    if (HARMLESS.test(path)) return [];
    if (this.access.keep.includes(this.innermost(path) ?? ''))
      return [{ kind: 'protected', target: path, isMentioned }];
    // Only what exists can be opened for writing, and the whole home folder should not be.
    let target = path;
    while (!existsSync(target) && dirname(target) !== homedir()) target = dirname(target);
    return [{ kind: 'write', target, isMentioned }];
  }
}

export function describeRefusal({ kind, target }: Refusal, mode: SandboxMode): string {
  if (kind === 'socket')
    return 'The sandbox refused a Unix socket, which tsx and some databases need. To allow that, confine only files: set "sandbox": "files" in the config, and leave out --sandbox.';
  const name =
    isAbsolute(target) && isInside(homedir(), target) ? join('~', relative(homedir(), target)) : target;
  if (kind === 'protected') return `The sandbox refused a write to ${name}, which no setting allows.`;
  const setting = `"sandbox": {${mode === 'files' ? '"mode": "files", ' : ''}"${kind}": [${JSON.stringify(name)}]}`;
  const first = kind === 'write' && !existsSync(target) ? 'create that file or folder, and ' : '';
  return `The sandbox refused ${kind === 'hosts' ? 'a connection' : 'a write'} to ${name}. To allow it, ${first}add ${setting} to the config.`;
}
