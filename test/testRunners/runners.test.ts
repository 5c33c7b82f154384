/** Each real runner with a test that passes, one that fails, and one that has vanished. */
import { expect, test } from 'vitest';
import { config, exits, prd, type Sandbox, sandbox } from '../support/sandbox';
import {
  agentWrites,
  allowTools,
  type Files,
  KITS,
  lacks,
  levels,
  OLD_CODE,
  oldTests,
  testProject,
} from '../support/testProjects';

interface Project {
  open(): Sandbox;
  /** Adds a function and its test. */
  feature: Files;
  broken: Files;
  vanished: Files;
}

const { mocha } = KITS;

const goCode = (sum: string, more = '') => ({
  'calc.go': `package calc\n\nfunc Add(a, b int) int { return ${sum} }\n${more}`,
});
const goTest = (name: string, call: string, expected: number) =>
  `func Test${name}(t *testing.T) {\n\tif got := ${call}; got != ${expected} {\n\t\tt.Errorf("got %d", got)\n\t}\n}\n`;
const goTests = (...tests: string[]) => `package calc\n\nimport "testing"\n\n${tests.join('\n')}`;

const rustTest = (name: string, call: string, expected: number) =>
  `    #[test]\n    fn ${name}() {\n        assert_eq!(${call}, ${expected});\n    }\n`;
const rust = (sum: string, more: string, ...tests: string[]) => ({
  'src/lib.rs': `pub fn add(a: i32, b: i32) -> i32 {\n    ${sum}\n}\n${more}\n#[cfg(test)]\nmod tests {\n    use super::*;\n${tests.join('\n')}}\n`,
});
const RUST_TESTS = [rustTest('adds', 'add(2, 3)', 5), rustTest('keeps', 'add(2, 0)', 2)];

const plugin = (name: string) =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${{ compiler: '3.10.1', resources: '3.3.0', surefire: '2.22.3' }[name]}</version></plugin>`;
const POM = `<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>calc</artifactId><version>1</version>
<properties><forkCount>0</forkCount><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>${['compiler', 'resources', 'surefire'].map(plugin).join('')}</plugins></build></project>`;
const java = (sum: string, more = '') => ({
  'src/main/java/Calc.java': `public class Calc {\n  static int add(int a, int b) {\n    return ${sum};\n  }\n${more}}\n`,
});
const javaTest = (name: string, call: string, expected: number, mark = '') => ({
  [`src/test/java/${name}Test.java`]: `public class ${name}Test {\n  ${mark}@org.junit.Test\n  public void works${name}() {\n    org.junit.Assert.assertEquals(${expected}, Calc.${call});\n  }\n}\n`,
});

const junit = (...cases: string[]) => `<?xml version="1.0"?><testsuite>${cases.join('')}</testsuite>`;
// A runner that Ralph does not know: each line of cases.txt names a file that has to exist.
const OWN_RUNNER = `mkdir -p reports; status=0; cases=
for name in $(cat test/cases.txt); do
  if [ -e "$name" ]; then body=; else body='<failure message="missing"/>'; status=1; fi
  cases="$cases<testcase classname='files' name='has $name'>$body</testcase>"
done
echo "${junit('$cases').replaceAll('"', "'")}" > reports/all.xml; exit $status`;

function withTools(files: Files, ...tools: string[]): Sandbox {
  const box = sandbox({ 'prd.md': prd('Multiply'), ...files } as Record<string, string>);
  allowTools(box, ...tools);
  box.env.MAVEN_OPTS = '-XX:TieredStopAtLevel=1';
  return box;
}

const PROJECTS: Record<string, Project> = {
  mocha: {
    open: () => testProject(mocha),
    feature: {
      [mocha.source]: mocha.code({ ...OLD_CODE, times: 'a * b' }),
      [mocha.newTests]: mocha.suite('times', mocha.test('multiplies', 'times(2, 3)', 6)),
    },
    broken: { [mocha.source]: mocha.code({ ...OLD_CODE, add: 'a - b' }) },
    vanished: { [mocha.tests]: mocha.suite('add, half', oldTests(mocha)[1]) },
  },
  go: {
    open: () =>
      withTools(
        {
          'go.mod': 'module calc\n\ngo 1.19\n',
          ...goCode('a + b'),
          'calc_test.go': goTests(goTest('Add', 'Add(2, 3)', 5)),
          'zero_test.go': goTests(goTest('Zero', 'Add(2, 0)', 2)),
        },
        'go',
      ),
    feature: {
      ...goCode('a + b', '\nfunc Times(a, b int) int { return a * b }\n'),
      'times_test.go': goTests(goTest('Times', 'Times(2, 3)', 6)),
    },
    broken: goCode('a - b'),
    vanished: { 'calc_test.go': `//go:build slow\n\n${goTests(goTest('Add', 'Add(2, 3)', 5))}` },
  },
  cargo: {
    open: () =>
      withTools(
        {
          'Cargo.toml': '[package]\nname = "calc"\nversion = "1.0.0"\nedition = "2021"\n',
          '.gitignore': 'target\nCargo.lock\n',
          ...rust('a + b', '', ...RUST_TESTS),
        },
        'cargo',
        'rustc',
        'rustdoc',
        'cc',
        'ld',
      ),
    feature: rust(
      'a + b',
      '\npub fn times(a: i32, b: i32) -> i32 {\n    a * b\n}\n',
      ...RUST_TESTS,
      rustTest('multiplies', 'times(2, 3)', 6),
    ),
    broken: rust('a - b', '', ...RUST_TESTS),
    vanished: rust('a + b', '', `    #[cfg(any())]\n${RUST_TESTS.join('\n')}`),
  },
  mvn: {
    open: () =>
      withTools(
        {
          'pom.xml': POM,
          '.gitignore': 'target\n',
          ...config({ checks: ['mvn -o -q -Dmaven.repo.local=/usr/share/maven-repo test'] }),
          ...java('a + b'),
          ...javaTest('Add', 'add(2, 3)', 5),
          ...javaTest('Zero', 'add(2, 0)', 2),
        },
        ...['mvn', 'java', 'javac', 'expr', 'readlink', 'which'],
      ),
    feature: {
      ...java('a + b', '  static int times(int a, int b) {\n    return a * b;\n  }\n'),
      ...javaTest('Times', 'times(2, 3)', 6),
    },
    broken: java('a - b'),
    vanished: javaTest('Add', 'add(2, 3)', 5, '@org.junit.Ignore '),
  },
  'JUnit files': {
    open: () =>
      withTools({
        'run.sh': OWN_RUNNER,
        'test/cases.txt': 'add\nhalf\n',
        add: '',
        half: '',
        'reports/old.xml': junit('<testcase name="stale"><failure/></testcase>'),
        ...config({ checks: ['sh run.sh'], testResults: 'reports/*.xml' }),
      }),
    feature: { times: '', 'test/cases.txt': 'add\nhalf\ntimes\n' },
    broken: { add: null },
    vanished: { 'test/cases.txt': 'half\n' },
  },
};

for (const [name, { open, feature, broken, vanished }] of Object.entries(PROJECTS)) {
  test.skipIf(lacks(name))(
    `${name}: a failing test, a vanished one, and a passing one that proves its story`,
    { timeout: 400_000 },
    async () => {
      const box = open();
      agentWrites(box, broken);
      await exits(1, box.run('--max-attempts', '1'));
      expect(box.events('attemptEnded').at(-1)).toMatchObject({
        checks: expect.arrayContaining([
          expect.objectContaining({ tests: { passed: 1, failed: 1, skipped: 0 } }),
        ]),
      });

      agentWrites(box, vanished);
      expect(await exits(1, box.run('--max-attempts', '1'))).toMatch(/The test ".*add.*".* no longer runs/i);

      agentWrites(box, feature);
      const output = await exits(0, box.run('--max-attempts', '1'));
      expect([await levels(box), box.status()], output).toEqual([['proven'], '']);
      expect(output).not.toContain('=== RUN');
    },
  );
}
