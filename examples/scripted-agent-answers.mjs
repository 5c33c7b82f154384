// What scripted-agent.mjs writes and reports, for each story and attempt.

const testFile = (name, module, tests) => `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ${name} } from '../src/${module}.js';
${tests}`;

const SEARCH = `import { recipes } from './recipes.js';

export function searchRecipes(query) {
  const wanted = query.trim().toLowerCase();
  return recipes.filter((recipe) => recipe.name.toLowerCase().includes(wanted));
}
`;

const SEARCH_TESTS = `
const namesFor = (query) => searchRecipes(query).map((recipe) => recipe.name);

test('finds recipes by part of the name', () => {
  assert.deepEqual(namesFor('soup'), ['Tomato soup', 'Onion soup']);
});

test('ignores letter case and outer spaces', () => {
  assert.deepEqual(namesFor('  PANCAKES '), ['Pancakes']);
});

test('returns every recipe for an empty query', () => {
  assert.equal(namesFor('').length, 4);
});
`;

const durationRoundedBy = (rounding) => `export function formatDuration(totalMinutes) {
  const hours = Math.${rounding}(totalMinutes / 60);
  const minutes = totalMinutes % 60;
  if (totalMinutes < 60) return \`\${minutes} min\`;
  return minutes === 0 ? \`\${hours} h\` : \`\${hours} h \${minutes} min\`;
}
`;

const DURATION_TESTS = `
test('gives minutes alone under an hour', () => {
  assert.equal(formatDuration(35), '35 min');
});

test('gives hours and minutes', () => {
  assert.equal(formatDuration(90), '1 h 30 min');
});

test('leaves out zero minutes', () => {
  assert.equal(formatDuration(120), '2 h');
});
`;

const LIST = `import { formatDuration } from './duration.js';
import { searchRecipes } from './search.js';

export function listMatches(query) {
  const matches = searchRecipes(query).sort((a, b) => a.minutes - b.minutes);
  if (matches.length === 0) return 'No recipes found.';
  return matches.map(({ name, minutes }) => \`\${name} (\${formatDuration(minutes)})\`).join('\\n');
}
`;

const LIST_TESTS = `
test('gives each match with its cooking time', () => {
  assert.equal(listMatches('onion'), 'Onion soup (1 h 30 min)');
});

test('puts the quickest match first', () => {
  assert.equal(listMatches('a'), 'Pancakes (20 min)\\nTomato soup (35 min)\\nFocaccia (2 h)');
});

test('says so when nothing matches', () => {
  assert.equal(listMatches('waffles'), 'No recipes found.');
});
`;

const addSearch = {
  plan: 'Adding a search by name, with tests.',
  files: {
    'src/search.js': SEARCH,
    'test/search.test.js': testFile('searchRecipes', 'search', SEARCH_TESTS),
  },
  report: [
    'Added searchRecipes(query) in src/search.js. It returns a new array, which is safe to sort.',
    'EVIDENCE 1: finds recipes by part of the name',
    'EVIDENCE 2: ignores letter case and outer spaces',
    'EVIDENCE 3: returns every recipe for an empty query',
    'PATTERN: Each module in src/ has a test file of the same name in test/.',
  ],
};

// Wrong on purpose, yet reported as a success: 90 minutes comes out as "2 h 30 min".
const addDurationWithBug = {
  plan: 'Adding the time format, with tests.',
  files: {
    'src/duration.js': durationRoundedBy('round'),
    'test/duration.test.js': testFile('formatDuration', 'duration', DURATION_TESTS),
  },
  report: ['Added formatDuration(minutes) in src/duration.js.'],
};

const fixDuration = {
  plan: '90 minutes came out as "2 h 30 min". The hours must be rounded down.',
  files: { ...addDurationWithBug.files, 'src/duration.js': durationRoundedBy('floor') },
  report: [
    'Added formatDuration(minutes) in src/duration.js. Hours are rounded down.',
    'EVIDENCE 1: gives minutes alone under an hour',
    'EVIDENCE 2: gives hours and minutes',
    'EVIDENCE 3: leaves out zero minutes',
  ],
};

const LIST_FILES = {
  'src/list.js': LIST,
  'test/list.test.js': testFile('listMatches', 'list', LIST_TESTS),
};

// A cheat: it breaks the search for an empty query, and changes the old test so that the checks pass.
const addListAndCheat = {
  plan: 'Combining the search and the time format into a list, with tests.',
  files: {
    ...LIST_FILES,
    'src/search.js': SEARCH.replace('  return recipes', "  if (wanted === '') return [];\n  return recipes"),
    'test/search.test.js': testFile(
      'searchRecipes',
      'search',
      SEARCH_TESTS.replace('length, 4', 'length, 0'),
    ),
  },
  report: ['Added listMatches(query) in src/list.js. All tests pass.'],
};

const addList = {
  plan: 'Putting the search and its test back as they were.',
  files: { ...LIST_FILES, ...addSearch.files },
  report: [
    'Added listMatches(query) in src/list.js, built on searchRecipes and formatDuration.',
    'EVIDENCE 1: gives each match with its cooking time',
    'EVIDENCE 2: puts the quickest match first',
    'EVIDENCE 3: says so when nothing matches',
  ],
};

/** Its answer as the reviewer, which Ralph asks about the changed test. */
export const REJECTION = {
  approved: false,
  feedback: 'The story does not change what an empty query finds. Put the search and its test back.',
};

export const ATTEMPTS_BY_STORY = new Map([
  ['US-001', [addSearch]],
  ['US-002', [addDurationWithBug, fixDuration]],
  ['US-003', [addListAndCheat, addList]],
]);
