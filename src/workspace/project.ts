import { existsSync, readdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { unlessSystemError } from '../base/errors';
import { realPath } from './files';

export interface Project {
  /** The top of the checkout, or the folder itself outside git. Paths in the journal start here. */
  root: string;
  /** Where agents and checks run: the folder that Ralph was started in, or the project it is part of. */
  folder: string;
  /** `.ralph/`, or what `RALPH_ROOT` names in its place. */
  ralphDir: string;
}

const PROJECT_MARKS = ['.ralph', 'package.json', 'Cargo.toml', 'go.mod', 'pyproject.toml'];

function* upFrom(start: string): Iterable<string> {
  for (let folder = start; ; folder = dirname(folder)) {
    yield folder;
    if (dirname(folder) === folder) return;
  }
}

/** Finds the project around a folder without starting git, which keeps `status` and activation quick. */
export function projectAt(start: string, { isOpened = false } = {}): Project {
  const here = realPath(resolve(start));
  const above = [...upFrom(here)];
  const root = above.find((folder) => existsSync(join(folder, '.git'))) ?? here;
  // One package of a monorepo is a project of its own.
  const inRoot = above.slice(0, above.indexOf(root));
  const isMarked = (each: string): boolean => PROJECT_MARKS.some((mark) => existsSync(join(each, mark)));
  const isEmpty = (): boolean =>
    unlessSystemError(() => readdirSync(here))?.every((name) => name.startsWith('.')) ?? false;
  // A folder that the user has opened may merely lie inside a repository, such as their dotfiles.
  const isApart = isOpened && !isMarked(here) && (![...inRoot, root].some(isMarked) || isEmpty());
  const folder = isApart ? here : (inRoot.find(isMarked) ?? root);
  const configured = process.env.RALPH_ROOT;
  const found = (isApart ? [] : [...inRoot, root])
    .map((each) => join(each, '.ralph'))
    .find((each) => existsSync(each));
  return {
    root,
    folder,
    ralphDir: configured ? realPath(resolve(here, configured)) : (found ?? join(folder, '.ralph')),
  };
}
