/** Hints for a reviewer. None lowers a story's proof, since a later story may settle it. */
import { isBuiltin } from 'node:module';
import { listed } from '../../../base/text';
import { moduleNamedBy, stringValue } from '../../../source/nodes';
import type { TestResult } from '../../../testRunners/results';
import type { Submission } from '../gates';
import type { StoryFiles } from '../storyFiles';
import type { NewCode } from './newTests';

const MOST = 10;
const UNFINISHED = /(?:\/\/|#|\/?\*|<!--)\s*(?:TODO|FIXME)\b/;

export async function notesOn(
  { files, story }: Submission,
  code: NewCode,
  own: readonly TestResult[],
): Promise<string[]> {
  const notes: string[] = [];
  for (const path of code.paths.slice(0, MOST)) {
    const old = new Set(files.before(path)?.split('\n'));
    const line =
      files
        .after(path)
        ?.split('\n')
        .findIndex((text) => UNFINISHED.test(text) && !old.has(text)) ?? -1;
    if (line >= 0) notes.push(`${path}:${line + 1} has a new TODO.`);
    for (const name of await undeclaredImports(files, path))
      notes.push(`${path} imports ${name}, which no package.json declares.`);
  }
  const testFiles = new Set(await Promise.all(own.slice(0, MOST).map((test) => files.fileOf(test))));
  const texts = await Promise.all(
    [...testFiles].flatMap((path) => (path === undefined ? [] : files.current(path))),
  );
  for (const { text } of texts.length > 0 ? story.criteria : []) {
    const values = Array.from(
      text.matchAll(/"([^"]{2,40})"|(?<![\w.-])(\d{2,}(?:\.\d+)?)(?![\w%])/g),
      (match) => match.slice(1).join(''),
    );
    const missing = values.filter((value) => !texts.some((each) => each?.includes(value)));
    if (missing.length > 0) notes.push(`No new test mentions ${listed(missing)}, which a criterion states.`);
  }
  return notes.slice(0, MOST);
}

async function undeclaredImports(files: StoryFiles, path: string): Promise<string[]> {
  const [old = [], now = []] = (['before', 'after'] as const).map((side) => {
    const root = files.syntax(side, path);
    return root?.file.language === 'javascript'
      ? root
          .all()
          .flatMap((node) => moduleNamedBy(node) ?? [])
          .map(stringValue)
      : [];
  });
  const missing: string[] = [];
  for (const specifier of now.filter((each) => !old.includes(each) && !isBuiltin(each))) {
    const [name] = /^(?:@[a-z][\w.-]*\/)?[a-z][\w.-]*(?=$|\/)/.exec(specifier) ?? [];
    // A tsconfig may make it an alias.
    if (
      name &&
      !(await files.filesNaming(`"${name}`)).some((each) => /(?:package|[tj]sconfig[^/]*)\.json$/.test(each))
    )
      missing.push(name);
  }
  return missing;
}
