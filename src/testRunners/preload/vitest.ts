import { readdirSync, readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import type { TestResult } from '../results';
import { addArguments, beginReport, expose, messageOf, readSelection } from './report';

interface Task {
  name: string;
  filepath?: string;
  fails?: boolean;
  tasks?: Task[];
  result?: { state: string; errors?: unknown[] };
}

interface Reporter {
  onInit?(vitest: Vitest): unknown;
}

type ReporterClass = new (options?: unknown) => Reporter;

interface ReporterModule {
  default: ReporterClass;
  ReportersMap?: Record<string, ReporterClass>;
}

interface Vitest {
  state: { getFiles(): Task[] };
  reporters: Reporter[];
  config: { root: string };
  /** `server` before Vitest 3. */
  vite?: Vitest['server'];
  server: { config: { test?: { reporters?: unknown } } };
}

export function followVitest(): void {
  const args = process.argv.slice(2);
  if (args.some((word) => /^(?:bench|list|init|--merge-?reports)/i.test(word))) return;
  const report = beginReport();
  // A reporter on the command line takes the place of the config's, so those have to be put back.
  const hasOwn = args.some((word) => word.startsWith('--reporter'));
  const hasConfigured =
    !hasOwn &&
    readdirSync('.').some(
      (name) => /^vite(?:st)?\..*[jt]s$/.test(name) && /\breporters\b/.test(readFileSync(name, 'utf8')),
    );

  class RalphReporter implements Reporter {
    private vitest?: Vitest;

    async onInit(vitest: Vitest): Promise<void> {
      this.vitest = vitest;
      for (const reporter of hasConfigured ? await configuredReporters(vitest) : []) {
        vitest.reporters.push(reporter);
        await reporter.onInit?.(vitest);
      }
    }

    onTestRunEnd(): void {
      report(this.vitest?.state.getFiles().flatMap((file) => resultsOf(file, file.filepath, [])) ?? []);
    }

    /** The name before Vitest 3. */
    onFinished(): void {
      this.onTestRunEnd();
    }
  }

  const files = readSelection()?.wanted;
  const options = [
    !hasOwn && !hasConfigured && '--reporter=default',
    `--reporter=${expose('vitest.mjs', RalphReporter)}`,
    files && !args.some((word) => /^--pass-?with/i.test(word)) && '--passWithNoTests=true',
  ];
  addArguments(
    options.filter((option) => typeof option === 'string'),
    files,
  );
}

async function configuredReporters(vitest: Vitest): Promise<Reporter[]> {
  const load = async (name: string, from: string): Promise<ReporterModule> =>
    (await import(pathToFileURL(createRequire(from).resolve(name)).href)) as ReporterModule;
  const own = realpathSync(process.argv[1] ?? '');
  const builtIn =
    (await load('vitest/node', own)).ReportersMap ?? (await load('vitest/reporters', own)).ReportersMap;
  const configured = [(vitest.vite ?? vitest.server).config.test?.reporters ?? []].flat() as unknown[];
  return Promise.all(
    (configured.length > 0 ? configured : ['default']).map(async (entry) => {
      const [name, options = {}]: unknown[] = [entry].flat();
      if (typeof name !== 'string') return entry as Reporter;
      return new (builtIn?.[name] ?? (await load(name, `${vitest.config.root}/`)).default)(options);
    }),
  );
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
