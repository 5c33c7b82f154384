/** The order of the help: what a newcomer needs first, and the rest by job. */
import type { Command } from 'commander';

const COMMANDS = {
  'Everyday:': 'plan run status report refine pr',
  'Writing a PRD:': 'init check add split spec convert import list reconcile archive',
  'During a run:': 'watch pause resume stop',
  'One story:': 'diff log approve reject retry skip revert restore prompt',
  'Finishing:': 'sync merge',
  'More:': 'doctor build clean lsp',
};

const FLAGS = {
  'Everyday:': 'note follow agent check story task detach pr yes',
  'Which stories:': 'prd all afresh tag optional batch',
  'The agent:': 'model fallback agent-command acp-command agent-arg permissions sandbox no-sandbox',
  'Checking the work:': 'proof review baseline on-failure',
  'Limits:': 'max-attempts max-iterations max-minutes max-cost timeout at',
  'Git:': 'isolation parallel no-commit',
  'More:': 'json',
};

// Fewer are read at a glance.
const MANY_FLAGS = 15;

function group<Item extends { helpGroup(heading: string): unknown }>(
  items: readonly Item[],
  groups: Record<string, string>,
  nameOf: (item: Item) => string,
): void {
  const order = Object.entries(groups).flatMap(([heading, names]) =>
    names.split(' ').map((name) => ({ heading, name })),
  );
  const placeOf = (item: Item): number => order.findIndex(({ name }) => name === nameOf(item));
  // Commander shows them in the order of this list, and has no call to change that.
  (items as Item[]).sort((a, b) => placeOf(a) - placeOf(b));
  for (const item of items) item.helpGroup(order[placeOf(item)]?.heading ?? 'More:');
}

export function groupHelp(program: Command): void {
  group(program.commands, COMMANDS, (command) => command.name());
  for (const command of program.commands.filter(({ options }) => options.length > MANY_FLAGS)) {
    group(command.options, FLAGS, (option) => option.name());
    command.optionsGroup('More:').helpOption('-h, --help', 'show this help');
  }
}
