import { pathToFileURL } from 'node:url';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import Module from 'node:module';
import { dirname, join } from 'node:path';
import type { TestResult } from '../results';
import { addArguments, beginReport, messageOf, readSelection } from './report';

interface Task {
  name: string;
  filepath?: string;
  fails?: boolean;
  tasks?: Task[];
  result?: { state: string; errors?: unknown[] };
}

interface Vitest {
  state: { getFiles(): Task[] };
  report: (this: Vitest, event: string, ...args: unknown[]) => unknown;
}

/** A reporter of Ralph's would take the place of the project's own. So this hears what Vitest tells those. */
export function followVitest(): void {
  const args = process.argv.slice(2);
  if (args.some((word) => /^(?:bench|list|init|--merge-?reports|--version|--help)/i.test(word))) return;
  const files = readSelection()?.wanted;
  if (files)
    addArguments(args.some((word) => /^--pass-?with/i.test(word)) ? [] : ['--passWithNoTests=true'], files);
  const { runMain } = Module;
  Module.runMain = (...main) =>
    void listen().then(
      () => runMain(...main),
      () => runMain(...main),
    );
}

async function listen(): Promise<void> {
  // Vitest exports its class from none of its entry points.
  const dist = join(dirname(realpathSync(process.argv[1] ?? '')), 'dist');
  const paths = ['chunks', 'vendor']
    .filter((folder) => existsSync(join(dist, folder)))
    .flatMap((folder) =>
      readdirSync(join(dist, folder))
        .filter((name) => name.startsWith('cli-api'))
        .map((name) => join(dist, folder, name)),
    );
  const modules = await Promise.all(paths.map((path) => import(pathToFileURL(path).href) as Promise<object>));
  const exported = modules
    .flatMap((each) => Object.values(each) as unknown[])
    .filter((each) => typeof each === 'function');
  const [found, plugin] = ['Vitest', 'VitestPlugin'].map((name) =>
    exported.find((each) => each.name === name),
  );
  const prototype =
    (found?.prototype as Vitest | undefined) ?? (plugin && prototypeBehind(plugin as () => Promise<unknown>));
  if (!prototype) return;
  const { report } = prototype;
  const record = beginReport();
  prototype.report = function (event, ...rest) {
    // The second is its name before Vitest 3.
    if (event === 'onTestRunEnd' || event === 'onFinished')
      record(this.state.getFiles().flatMap((file) => resultsOf(file, file.filepath, [])));
    return report.call(this, event, ...rest);
  };
}

/**
 * Before version 3 no chunk exports the class either. The plugin makes an instance, whose constructor begins by
 * setting `mode`. It is stopped there, before it has any effect.
 */
function prototypeBehind(plugin: () => Promise<unknown>): Vitest | undefined {
  let prototype: Vitest | undefined;
  Object.defineProperty(Object.prototype, 'mode', {
    configurable: true,
    set(this: object) {
      prototype = Object.getPrototypeOf(this) as Vitest;
      throw new Error('Only the class is wanted.');
    },
  });
  plugin().catch(() => undefined);
  Reflect.deleteProperty(Object.prototype, 'mode');
  return prototype;
}

/** `titles` ends in the task's own, and is empty for a file. */
function resultsOf({ tasks, result, fails }: Task, file: string | undefined, titles: string[]): TestResult[] {
  const inner = tasks?.flatMap((task) => resultsOf(task, file, [...titles, task.name])) ?? [];
  const error = result?.errors?.[0];
  // A file or a suite counts only where it has failed by itself.
  if (tasks && error === undefined) return inner;
  const outcome =
    result?.state === 'fail' ? 'failed' : result?.state === 'pass' && !fails ? 'passed' : 'skipped';
  const [suite, title = ''] = tasks ? [titles] : [titles.slice(0, -1), titles.at(-1)];
  return [
    ...inner,
    { file, suite, title, outcome, message: outcome === 'failed' ? messageOf(error) : undefined },
  ];
}
