/** Whatever leads back into the user's checkout would have a check pass on their code, and not on the story's. */

import { existsSync, symlinkSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { execa } from 'execa';
import { unlessSystemError } from '../../base/errors';
import { isInside, realPath } from '../../workspace/files';
import { findOnPath } from '../../workspace/programs';

export interface Relocation {
  from: string;
  to: string;
}

export function relocateText(text: string, { from, to }: Relocation): string {
  // A repository of dotfiles holds the whole home folder, and with it the worktrees.
  if (isInside(from, to) || !text.includes(from)) return text;
  const escaped = from.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return text.replace(new RegExp(`(?<![\\w.-])${escaped}(?![\\w.-])`, 'g'), () => to);
}

/** For a command or a variable, which may also reach the checkout through a link or from the home folder. */
export function relocateWords(text: string, relocation: Relocation): string {
  return relocateText(text, relocation).replace(
    /(?<![^\s=:'"])(~|\$HOME|\$\{HOME\})?(\/[^\s:;'"&|)]+)/g,
    (word, home: string | undefined, path: string) => {
      const real = realPath(home ? homedir() + path : path);
      return isInside(relocation.to, real) || relocateText(real, relocation) === real
        ? word
        : relocateText(real, relocation);
    },
  );
}

/** The variables that name a place in the checkout, such as the PATH of an active `.venv`, where the worktree has it too. */
export function relocatedEnvironment(relocation: Relocation): NodeJS.ProcessEnv {
  const relocated = (path: string): string => {
    const moved = relocateWords(path, relocation);
    return moved === path || existsSync(moved) || !existsSync(path) ? moved : path;
  };
  return Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value = '']) => {
      const moved = value.split(delimiter).map(relocated).join(delimiter);
      return moved === value ? [] : [[name, moved]];
    }),
  );
}

const LIST_IMPORT_FOLDERS = `
import json, os, sys
from importlib.metadata import distributions
from urllib.request import url2pathname
for each in distributions():
    origin = json.loads(each.read_text("direct_url.json") or "{}")
    if origin.get("dir_info", {}).get("editable"):
        top = url2pathname(origin["url"][len("file://"):])
        print(os.path.join(top, "src") if os.path.isdir(os.path.join(top, "src")) else top)
print("\\n".join(sys.path))`;

/** The folders of the checkout that a Python from outside it imports, as after `pip install -e .` under conda. */
export async function editableFolders(root: string, signal: AbortSignal): Promise<string[]> {
  const python = findOnPath('python3') ?? findOnPath('python');
  if (!python || isInside(root, python)) return [];
  const options = { cwd: tmpdir(), reject: false, timeout: 10_000, cancelSignal: signal };
  const { stdout } = await execa(python, ['-c', LIST_IMPORT_FOLDERS], options);
  return [...new Set(stdout.split(/\r?\n/))].filter((path) => isAbsolute(path) && isInside(root, path));
}

/** Links the folders beside the checkout that this text names, as in `file:../lib`, beside the worktree too. */
export function linkNeighbours(text: string, folder: string, { from, to }: Relocation): void {
  for (const [path] of text.matchAll(/(?<![\w./])(?:\.\.\/)+[\w@.-]+/g)) {
    const neighbour = resolve(from, folder, path);
    const link = join(dirname(to), basename(neighbour));
    if (dirname(neighbour) === dirname(from) && neighbour !== from && existsSync(neighbour))
      unlessSystemError(() => symlinkSync(neighbour, link, 'junction'));
  }
}
