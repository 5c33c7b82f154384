// A stand-in for the GitHub CLI, after its manual. It serves the issues in $SCRATCH/issues.json.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';

const text = { type: 'string' };
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    json: text,
    state: text,
    limit: text,
    milestone: text,
    repo: text,
    head: text,
    base: text,
    title: text,
    'body-file': text,
    label: { ...text, multiple: true },
  },
});
const [subject, verb, number] = positionals;
const file = `${process.env.SCRATCH}/issues.json`;

function fail(code, message) {
  console.error(message);
  process.exit(code);
}

const fields = (issue) => Object.fromEntries(values.json.split(',').map((name) => [name, issue[name]]));

if (!existsSync(file)) fail(4, 'To get started with GitHub CLI, please run:  gh auth login');
const issues = JSON.parse(readFileSync(file, 'utf8'));
if (subject === 'pr') {
  writeFileSync(`${process.env.SCRATCH}/pull-request`, readFileSync(0));
  console.log('https://example.com/shop/cart/pull/1');
} else if (verb === 'view') {
  const issue = issues.find((each) => String(each.number) === number);
  if (!issue) fail(1, `GraphQL: Could not resolve to an issue or pull request with the number of ${number}.`);
  console.log(JSON.stringify(fields(issue)));
} else {
  const matching = issues.filter(
    ({ state = 'open', labels = [], milestone }) =>
      state === (values.state ?? 'open') &&
      (values.label ?? []).every((label) => labels.includes(label)) &&
      (values.milestone ?? milestone) === milestone,
  );
  // Newest first, and only 30 unless a limit is given.
  console.log(
    JSON.stringify(
      matching
        .reverse()
        .slice(0, Number(values.limit ?? 30))
        .map(fields),
    ),
  );
}
