/** Runs a `ralph` command inside the test's own process, which spares the start of Node and of the bundle. */
import { AsyncLocalStorage } from 'node:async_hooks';
import { runCommandLine } from '../../src/cli/runCommandLine';

export interface Result {
  code: number | null;
  stdout: string;
  /** Both streams. */
  output: string;
}

const results = new AsyncLocalStorage<Result>();
const own = { env: { ...process.env }, cwd: process.cwd() };
let active = 0;

for (const name of ['stdout', 'stderr'] as const) {
  const write = process[name].write.bind(process[name]);
  process[name].write = ((...args: Parameters<typeof write>) => {
    const result = results.getStore();
    if (!result) return write(...args);
    result.output += args[0].toString();
    if (name === 'stdout') result.stdout += args[0].toString();
    return true;
  }) as typeof write;
}

// Assigning to `process.env` itself would not reach `os.homedir()`.
function enter({ env, cwd }: typeof own) {
  for (const name of Object.keys(process.env)) if (env[name] === undefined) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (value !== undefined) process.env[name] = value;
  process.chdir(cwd);
}

/** Commands that overlap share one environment, so they have to be about one project. */
export async function inProcess(args: string[], place: typeof own): Promise<Result> {
  const result: Result = { code: null, stdout: '', output: '' };
  active++;
  enter(place);
  try {
    result.code = await results.run(result, () => runCommandLine(args));
    return result;
  } finally {
    if (--active === 0) enter(own);
  }
}
