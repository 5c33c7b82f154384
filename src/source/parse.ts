/** Reads source code with tree-sitter, into plain objects that need no freeing. */
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type * as TreeSitter from '@vscode/tree-sitter-wasm';

export type Language = 'javascript' | 'python' | 'go' | 'rust' | 'java' | 'ruby' | 'c-sharp';

const GRAMMARS: [RegExp, string, Language][] = [
  [/\.[cm]?jsx?$/, 'javascript', 'javascript'],
  [/\.[cm]?ts$/, 'typescript', 'javascript'],
  [/\.tsx$/, 'tsx', 'javascript'],
  [/\.py$/, 'python', 'python'],
  [/\.go$/, 'go', 'go'],
  [/\.rs$/, 'rust', 'rust'],
  [/\.java$/, 'java', 'java'],
  [/\.rb$/, 'ruby', 'ruby'],
  [/\.cs$/, 'c-sharp', 'c-sharp'],
];

// Larger files are generated, and so is code that is nested more deeply.
const LARGEST = 1024 * 1024;
const DEEPEST = 400;

export class Node {
  readonly children: Node[] = [];

  constructor(
    readonly file: { text: string; language: Language },
    readonly type: string,
    /** What it is to its parent, such as `name` or `body`. */
    readonly field: string | null,
    readonly isNamed: boolean,
    readonly start: number,
    readonly end: number,
    /** Counted from 1. */
    readonly line: number,
    readonly parent?: Node,
  ) {}

  get text(): string {
    return this.file.text.slice(this.start, this.end);
  }

  get named(): Node[] {
    return this.children.filter(({ isNamed }) => isNamed);
  }

  /** The innermost first. */
  get ancestors(): Node[] {
    return this.parent ? [this.parent, ...this.parent.ancestors] : [];
  }

  get(...fields: string[]): Node | undefined {
    return this.children.find(({ field }) => field !== null && fields.includes(field));
  }

  /** Itself and all within it, in the order of the text. */
  all(found: Node[] = []): Node[] {
    found.push(this);
    for (const child of this.children) child.all(found);
    return found;
  }

  get identifiers(): string[] {
    return this.all().flatMap(({ type, text }) =>
      /identifier(?:_pattern)?$|^constant$/.test(type) && !type.startsWith('scoped') ? text : [],
    );
  }

  /** What is left of it once a formatter cannot change it any more. */
  get bare(): string {
    return this.all()
      .map(({ children, text }) =>
        children.length > 0 || /^[;,()]$/.test(text) ? '' : text.replace(/['`]/g, '"'),
      )
      .filter(Boolean)
      .join(' ');
  }
}

let runtime: Promise<typeof TreeSitter> | undefined;
const loading = new Map<string, Promise<unknown>>();
const parsers = new Map<string, TreeSitter.Parser>();

function grammarOf(path: string): (typeof GRAMMARS)[number] | undefined {
  return GRAMMARS.find(([pattern]) => pattern.test(path));
}

export async function loadGrammarFor(path: string): Promise<void> {
  const [, name] = grammarOf(path) ?? [];
  if (name === undefined) return;
  const folder = join(__dirname, 'grammars');
  runtime ??= (async () => {
    const loaded = createRequire(join(folder, 'index.js'))('./tree-sitter.js') as typeof TreeSitter;
    await loaded.Parser.init();
    return loaded;
  })();
  const { Parser, Language } = await runtime;
  const load = async (): Promise<unknown> =>
    parsers.set(
      name,
      new Parser().setLanguage(await Language.load(join(folder, `tree-sitter-${name}.wasm`))),
    );
  if (!loading.has(name)) loading.set(name, load());
  await loading.get(name);
}

/** Without its comments. Undefined for a language whose grammar has not been loaded. */
export function parseSource(path: string, text: string | undefined): Node | undefined {
  const [, name = '', language] = grammarOf(path) ?? [];
  const tree = text !== undefined && text.length <= LARGEST && parsers.get(name)?.parse(text);
  if (!tree || !language) return undefined;
  const file = { text, language };
  const cursor = tree.walk();
  const read = (depth: number, parent?: Node): Node => {
    const { nodeType, currentFieldName, nodeIsNamed, startIndex, endIndex, startPosition } = cursor;
    const node = new Node(
      file,
      nodeType,
      currentFieldName,
      nodeIsNamed,
      startIndex,
      endIndex,
      startPosition.row + 1,
      parent,
    );
    if (depth < DEEPEST && cursor.gotoFirstChild()) {
      do if (!cursor.nodeType.endsWith('comment')) node.children.push(read(depth + 1, node));
      while (cursor.gotoNextSibling());
      cursor.gotoParent();
    }
    return node;
  };
  const root = read(0);
  cursor.delete();
  tree.delete();
  return root;
}
