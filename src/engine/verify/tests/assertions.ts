/** Reads a test's code for whether it asserts anything that a stub would not satisfy. */
import { blockAt, withoutComments } from './testSource';

const ASSERTS =
  /\b(?:(?:debug_)?assert\w*|expect|should|raises|verify|require\.[A-Z]\w+|t\.(?:is|true|false|deepEqual|equal|ok|throws))\b/;
const FAILS_BY_HAND = /\bt\.(?:Error|Fatal|Fail)|\b(?:throw|raise|panic)\b|\.exit\([1-9]/;
const ONLY_EXISTS =
  /toBeDefined\(|not\.toBeUndefined|typeof\b|toBeTypeOf|\bFunction\b|\b(?:callable|hasattr)\(|not\.toThrow|doesNot(?:Throw|Reject)|\|\|\s*true\b|\bor True\b/;
const BARE_NAME =
  /^(?:assert(?:\.ok)?|expect)[( ]\s*([\w.]+)\s*\)?(?:\.toBeTruthy\(\)| is not None)?[\s;)}]*$/;
const SAME_TWICE = /(?:\(|assert )\s*(\S.*?)\s*(?:,|={2,3}|\)\.to\w+\()\s*\1\s*(?:\)|$)/m;
const SWALLOWS = /\bcatch\b[^{]*\{\s*\}|\bexcept\b.*:\s*pass\b/;
const IMPORTS = /^\s*(?:import|from|use)\b|^\s*(?:const|let|var) .*= *require\(/;
const MOCKS = /\b(?:patch|mock|stub|spyOn|setattr)[\w.]*\([^)\n]*?['"](?:[\w.]*\.)?(\w+)['"]/g;
const DECLARES =
  /\b(?:function\*?|class|def|fn|func(?: \(.*?\))?|struct|enum|interface|type)\s+(\w+)|^(?:export |pub )?(?:(?:const|let|var|static) (\w+)|(\w+)(?:: [^=]+)? = )|\bexports\.(\w+)|^\s+(?:[\w<>[\],]+ )*(\w+)\([^;]*\)[^;(]*\{\s*$/;
const VOCABULARY =
  /^(?:\d.*|const|let|var|new|await|async|return|if|else|for|of|in|is|not|and|or|with|as|def|fn|func|function|class|import|from|export|default|require|use|mut|self|this|t|it|test|describe|true|false|null|undefined|nil|True|False|None|ok|equal|strict\w*|deep\w+|to[A-Z]\w*|to|be|assert\w*|expect|should|catch|while|switch|constructor|js|mjs|ts|py|src|lib)$/;
const LONGEST_LINE = 500;

function wordsOf(code: string): string[] {
  return (code.match(/\w+/g) ?? []).filter((word) => !VOCABULARY.test(word));
}

/** Without the text of strings, unless that is a path. */
function linesOf(code: string): string[] {
  return withoutComments(code)
    .split('\n')
    .flatMap((line) =>
      line
        .slice(0, LONGEST_LINE)
        .replace(/(['"])(?:\\.|(?!\1).)*\1/g, (text) =>
          /^.[\w./@~-]*[./][\w./-]+.$/.test(text) ? text : `"${text.length}${text.charCodeAt(1)}"`,
        )
        .split(/(?<=[^\s;]\s*;|=> ?\{) *(?=[a-z])/),
    );
}

/** The functions, classes and constants on the lines that a story has added to a file. */
export function newNamesIn(before = '', after = ''): string[] {
  const old = new Set(before.split(/\r?\n/));
  const added = withoutComments(after)
    .split('\n')
    .filter((line) => !old.has(line) && line.length < LONGEST_LINE);
  return added.flatMap((line) => wordsOf(DECLARES.exec(line)?.slice(1).find(Boolean) ?? ''));
}

function assertionsIn(code: string): string[] {
  const lines = linesOf(code);
  return lines.flatMap((line, index) => {
    // An assertion behind a condition may never run.
    if (IMPORTS.test(line) || (/^\s*if\b/.test(line) && ASSERTS.test(line))) return [];
    const block = blockAt(lines, index);
    // `value.should.equal(…)` names its subject first.
    if (ASSERTS.test(line)) return line.includes('.should') ? block : block.slice(line.search(ASSERTS));
    const following = lines.slice(index, index + 3).join('\n');
    return /^\s*if\b/.test(line) && FAILS_BY_HAND.test(block + following) ? following : [];
  });
}

function canFail(assertion: string, newNames: ReadonlySet<string>): boolean {
  const subject = BARE_NAME.exec(assertion)?.[1]?.split('.').at(-1);
  return (
    !ONLY_EXISTS.test(assertion) &&
    !SAME_TWICE.test(assertion) &&
    !newNames.has(subject ?? '') &&
    wordsOf(assertion).length > 0
  );
}

/** It has assertions, and a stub would satisfy them all. */
export function assertsNothing(test: string, newNames: ReadonlySet<string>): boolean {
  const assertions = assertionsIn(test);
  return (
    SWALLOWS.test(test) || (assertions.length > 0 && !assertions.some((each) => canFail(each, newNames)))
  );
}

/** `newModules` are files, and `newNames` is all that is new. What a test gets from those, it has loaded too. */
export function assertsOnNewCode(
  test: string,
  file: string,
  newNames: ReadonlySet<string>,
  newModules: ReadonlySet<string>,
): boolean {
  // What a test mocks needs only to exist.
  const mocked = new Set(Array.from(test.matchAll(MOCKS), ([, name]) => name));
  const loaded = new Set([...newNames, ...newModules].filter((name) => !mocked.has(name)));
  const uses = (code: string): boolean => wordsOf(code).some((word) => loaded.has(word));
  const follow = (lines: readonly string[]): void => {
    for (const [index, line] of lines.entries()) {
      const block = blockAt(lines, index);
      const helper = DECLARES.exec(line)?.slice(1).find(Boolean);
      if (IMPORTS.test(line)) {
        const isNew = wordsOf(block).some((word) => newModules.has(word));
        const aliases = Array.from(block.matchAll(/(\w+) as (\w+)/g), ([, name = '', alias = '']) =>
          loaded.has(name) ? alias : '',
        );
        for (const word of isNew ? wordsOf(block) : aliases) loaded.add(word);
      } else if (helper && !/^test/i.test(helper) && uses(block)) loaded.add(helper);
      // A call may change what it is given, and `render` changes the screen.
      else if (
        !ASSERTS.test(line) &&
        !/\b(?:it|test|describe)\b|\b(?:def|func|fn) /.test(line) &&
        uses(/^\s*(?:const|let|var)\b|\($/.test(line) ? block : line)
      )
        for (const word of [...wordsOf(line), ...(line.includes('render(') ? ['screen'] : [])])
          loaded.add(word);
    }
  };
  // The other tests' variables say nothing about this one's.
  const all = linesOf(file);
  const others = all.flatMap((line, index) =>
    /^\s*(?:(?:it|test)\b[.(]|(?:async )?def test|func Test)/.test(line) ? blockAt(all, index) : [],
  );
  const shared = others.reduce((text, block) => text.replace(block, ''), all.join('\n')).split('\n');
  for (const lines of [shared, shared, linesOf(test)]) follow(lines);

  // A helper of the file's own may do the asserting.
  const helpers = shared.flatMap((line, index) => {
    const name = DECLARES.exec(line)?.slice(1).find(Boolean);
    return name &&
      wordsOf(test).includes(name) &&
      uses(test) &&
      assertionsIn(blockAt(shared, index)).some((each) => canFail(each, newNames))
      ? name
      : [];
  });
  return (
    !SWALLOWS.test(test) &&
    (helpers.length > 0 || assertionsIn(test).some((each) => canFail(each, newNames) && uses(each)))
  );
}
