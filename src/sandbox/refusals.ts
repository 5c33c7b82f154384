import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, relative } from 'node:path';
import { isInside } from '../workspace/files';

export interface Refusal {
  /** The key under `sandbox` in the config that would allow it. `protected` is what none can. */
  kind: 'hosts' | 'write' | 'protected';
  target: string;
}

// Programs try these all the time, and do without.
const HARMLESS = /^\/(?:dev|proc|sys)\/|\/__pycache__|\.lock$|\/\.claude\.json/;
const MOST_REFUSALS = 8;

/** Reads sandbox-runtime's lines. `kept` are the paths that no config can open. */
export function readRefusals(lines: readonly string[], kept: readonly string[]): Refusal[] {
  const refusals = lines.flatMap((line): Refusal | [] => {
    const host = /network-outbound (\S+:\d+)/.exec(line)?.[1];
    if (host) return { kind: 'hosts', target: host.replace(/:(?:443|80)$/, '') };
    const [, action = '', path] = /deny\S* (\S+) (\/.*)/.exec(line) ?? [];
    if (
      !path ||
      /read|mach|network/.test(action) ||
      HARMLESS.test(path) ||
      (/mkdir/.test(action) && existsSync(path))
    )
      return [];
    if (kept.some((each) => isInside(each, path))) return { kind: 'protected', target: path };
    // Only what exists can be opened for writing.
    let target = path;
    while (!existsSync(dirname(target))) target = dirname(target);
    return {
      kind: 'write',
      target:
        existsSync(target) || dirname(target) === homedir() || /mkdir/.test(action)
          ? target
          : dirname(target),
    };
  });
  return [...new Map(refusals.map((refusal) => [refusal.target, refusal])).values()].slice(0, MOST_REFUSALS);
}

export function describeRefusal({ kind, target }: Refusal): string {
  const name =
    isInside(homedir(), target) && isAbsolute(target) ? join('~', relative(homedir(), target)) : target;
  if (kind === 'protected') return `The sandbox refused a write to ${name}, which no setting allows.`;
  const what = kind === 'hosts' ? 'a connection' : 'a write';
  return `The sandbox refused ${what} to ${name}. To allow it, add "sandbox": {"${kind}": [${JSON.stringify(name)}]} to the config.`;
}
