import { ChildProcess } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { resolve } from 'node:path';
import { Readable } from 'node:stream';
import type { TestResult } from '../results';
import { beginReport, messageOf, readSelection } from './report';

interface TestEvent {
  name: string;
  nesting: number;
  file?: string;
  skip?: unknown;
  todo?: unknown;
  expectFailure?: unknown;
  details?: { type?: string; error?: { cause?: unknown; failureType?: string } };
}

/** A reporter of Ralph's would clash with the script's own. So this hears the events of each file's stream of tests. */
export function followNodeTest(): void {
  const isChild = process.env.NODE_TEST_CONTEXT !== undefined;
  const isParent = !isChild && process.execArgv.includes('--test');
  if (isParent && !/isolation[= ]none/.test(process.execArgv.join(' '))) return leaveOutOthers();
  const script = isParent ? undefined : resolve(process.argv[1] ?? '');

  const results: TestResult[] = [];
  const titles: string[] = [];
  let crash: unknown;
  let hasBegun = false;
  const begin = (): void => {
    if (hasBegun) return;
    hasBegun = true;
    const report = beginReport();
    process.on('uncaughtExceptionMonitor', (error) => (crash ??= error));
    process.on('exit', (code) => {
      // Node counts a file without tests as one, which fails by its exit code.
      const isExplained = results.some(({ outcome }) => outcome === 'failed' || code === 0);
      const whole: TestResult = {
        file: script,
        suite: [],
        title: '',
        outcome: code === 0 ? 'passed' : 'failed',
        message: crash ? messageOf(crash) : undefined,
      };
      report(isExplained ? results : [...results, whole]);
    });
  };
  const hear = (
    type: string,
    { name, nesting, file, skip, todo, expectFailure, details }: TestEvent,
  ): void => {
    begin();
    if (type === 'test:start') titles.splice(nesting, Infinity, name);
    if (type !== 'test:pass' && type !== 'test:fail') return;
    const { cause, failureType = 'subtestsFailed' } = details?.error ?? {};
    if (details?.type === 'suite' && failureType === 'subtestsFailed') return;
    const isSkipped = [skip, todo, expectFailure].some((reason) => reason !== undefined && reason !== false);
    const outcome = isSkipped ? 'skipped' : type === 'test:pass' ? 'passed' : 'failed';
    results.push({
      file: script ?? file,
      suite: titles.slice(0, nesting),
      title: name,
      outcome,
      message: outcome === 'failed' ? messageOf(cause) : undefined,
    });
  };

  if (isChild) begin();
  Readable.prototype.emit = function (this: Readable, type: string | symbol, ...args: unknown[]): boolean {
    if (typeof type === 'string' && type.startsWith('test:') && this.constructor.name === 'TestsStream')
      hear(type, Object(args[0]) as TestEvent);
    return EventEmitter.prototype.emit.call(this, type, ...args);
  };
}

/** Node starts itself once for each file, which adds up in a large suite. Asked for its version, it ends at once. */
function leaveOutOthers(): void {
  const others = new Set(readSelection()?.others);
  if (others.size === 0) return;
  const child = ChildProcess.prototype as unknown as { spawn: (options: { args: string[] }) => unknown };
  const { spawn } = child;
  child.spawn = function (options): unknown {
    const [node = '', ...args] = options.args;
    const isLeftOut = others.has(resolve(args.at(-1) ?? ''));
    return spawn.call(this, isLeftOut ? { ...options, args: [node, '--version'] } : options);
  };
}
