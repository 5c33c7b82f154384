/** How a project starts its web app. */
import { join, relative, resolve } from 'node:path';
import { parse } from 'jsonc-parser';
import * as z from 'zod/mini';
import { shellWord } from '../base/text';
import { readWorkingFile } from '../git/workingFiles';
import { scriptsIn, scriptsRunBy } from '../workspace/checks';
import { readText } from '../workspace/files';
import { packageManager } from '../workspace/lockfiles';
import type { Project } from '../workspace/project';
import type { Settings } from '../workspace/settings';

export interface App {
  /** A line for the shell, in which `$PORT` stands for a free port. */
  start: string;
  url?: string;
  /** From the project's folder. */
  cwd?: string;
  env?: Record<string, string>;
}

const text = z.string();

const launchSchema = z.object({
  runtimeExecutable: z.optional(text),
  runtimeArgs: z.optional(z.array(text)),
  program: z.optional(text),
  args: z.optional(z.array(text)),
  port: z.optional(z.number()),
  cwd: z.optional(text),
  env: z.optional(z.record(text, text)),
});

// These ignore PORT, or would take another port than the one that they were given.
const TAKES_PORT_FLAG =
  /(?:^|&& *|\s)(?:vite(?! build)(?: dev| serve| preview)?|astro dev|ng serve|(?:vue-cli-service|webpack|rspack) serve|eleventy --serve|parcel(?! build))(?: [^&|;]*)?$/;
const DEV_SERVER =
  /\b(?:vite(?!st| build)|(?:next|nuxt|nuxi|astro|remix|react-router|gatsby|rsbuild|vinxi|vitepress|docusaurus|wrangler|ember) (?:dev|develop|start|serve)|next$|ng serve|react-scripts start|craco start|webpack-dev-server|(?:vue-cli-service|webpack|rspack) serve|parcel(?! build)|http-server|live-server|sirv|serve|http\.server|servedir)\b/;
const LISTENS = /\.listen\(|\b(?:Bun|Deno)\.serve\(|\bserve\(\{/;
const SERVER_PACKAGES = /"(?:express|fastify|koa|hono|@nestjs\/core|@hapi\/hapi)"/;
const APP_FOLDERS = ['.', 'web', 'frontend', 'client', 'app', 'apps/web'];

/** `place` has the files to start. `.claude/launch.json` may be in the user's checkout alone. */
export function findApp(
  settings: Pick<Settings, 'app'>,
  project: Project,
  place: Pick<Project, 'root' | 'folder'>,
): App | undefined {
  return (
    settings.app ??
    fromLaunchFile(project, place) ??
    APP_FOLDERS.map((cwd) => fromScripts(place, cwd)).find(Boolean)
  );
}

function fromLaunchFile(project: Project, place: Pick<Project, 'root' | 'folder'>): App | undefined {
  const [source] = [place.folder, project.folder].flatMap(
    (folder) => readText(join(folder, '.claude/launch.json')) ?? [],
  );
  const { configurations } = (parse(source?.trim() ?? '') ?? {}) as { configurations?: unknown[] };
  const [first] = [configurations ?? []].flat().flatMap((each) => launchSchema.safeParse(each).data ?? []);
  const { runtimeExecutable, runtimeArgs = [], program, args = [], port = 3000, env } = first ?? {};
  const words = runtimeExecutable
    ? [runtimeExecutable, ...runtimeArgs]
    : program && ['node', program, ...args];
  if (!words) return undefined;
  const cwd = relative(
    project.folder,
    resolve(project.folder, first?.cwd?.replace('${workspaceFolder}', '.') ?? '.'),
  );
  const [manager = '', ...rest] = words;
  const script =
    /^(?:npm|pnpm|yarn|bun)$/.test(manager) &&
    scriptsIn(readText(join(place.folder, cwd, 'package.json')))[rest.at(-1) ?? ''];
  // The port that it names is the user's own.
  const start = words
    .map((word) => (word === String(port) ? '$PORT' : /^[\w./:=@-]+$/.test(word) ? word : shellWord(word)))
    .join(' ');
  return { start: start + (script ? portFlag(manager, script) : ''), cwd, env };
}

function fromScripts({ root, folder }: Pick<Project, 'root' | 'folder'>, cwd: string): App | undefined {
  const here = join(folder, cwd);
  const manifest = readText(join(here, 'package.json'));
  const scripts = scriptsIn(manifest);
  const startsServer = (script: string): boolean =>
    DEV_SERVER.test(script) ||
    (/\b(?:node|nodemon|tsx|ts-node|bun|nest)\b/.test(script) &&
      (SERVER_PACKAGES.test(manifest ?? '') ||
        script
          .split(/\s+/)
          .some((word) =>
            ['', '.js'].some((end) => LISTENS.test(readWorkingFile(here, word + end)?.toString() ?? '')),
          )));
  const name = ['dev', 'start', 'serve', 'develop'].find((each) =>
    [...scriptsRunBy(scripts, `npm run ${each}`)].some(
      (inner) => Object.hasOwn(scripts, each) && startsServer(scripts[inner] ?? ''),
    ),
  );
  if (name === undefined) return undefined;
  const manager = packageManager(here, root);
  return { start: `${manager} run ${name}${portFlag(manager, scripts[name] ?? '')}`, cwd };
}

function portFlag(manager: string, script: string): string {
  if (!TAKES_PORT_FLAG.test(script) || /concurrently|run-p/.test(script)) return '';
  return `${manager === 'npm' ? ' --' : ''} --port $PORT`;
}
