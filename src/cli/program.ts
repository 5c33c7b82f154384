/** Every command and flag. A command's code loads only when it is called, which keeps `status` quick. */
import { Argument, Command, Option } from 'commander';
import { version } from '../../package.json';
import {
  repeatable,
  withAgentFlags,
  withCheckFlag,
  withListFlags,
  withPrdFlag,
  withRefineFlags,
  withResumeFlags,
  withRunFlags,
} from './flags';
import { groupHelp } from './helpGroups';

/** Commander calls it with the arguments, then the flags. It gives the exit code. */
type Handler = (...args: never[]) => number | Promise<number>;

/** Commander drops what an action returns, so the program holds it under this name. */
export const EXIT_CODE = 'exitCode';

const JSON_FLAG = ['--json', 'print JSON'] as const;
const NOTE_FLAG = ['--note <text>', 'what the next attempt should know'] as const;

/** Returns a function that adds a command, whose handler is the module's export of the same name. */
function commandsIn(
  program: Command,
  load: () => Promise<object>,
): (usage: string, summary: string) => Command {
  return (usage, summary) => {
    const command = program.command(usage).description(summary);
    return command.action(async (...args: unknown[]) => {
      const handlers = (await load()) as Partial<Record<string, Handler>>;
      program.setOptionValue(EXIT_CODE, await handlers[command.name()]?.(...(args as never[])));
    });
  };
}

function addPrdCommands(program: Command): void {
  commandsIn(program, () => import('./commands/init'))(
    'init',
    'write .ralph/ with a config and a PRD template',
  );
  const check = commandsIn(program, () => import('./commands/check'));
  withPrdFlag(check('check [prds...]', "show a PRD's problems"))
    .option('--fix', 'apply each fix that cannot change the meaning')
    .option(...JSON_FLAG);
  const status = commandsIn(program, () => import('./commands/status'));
  withListFlags(withPrdFlag(status('status [prd]', "show a PRD's stories"))).option(...JSON_FLAG);
  status('list', 'show every PRD and task list').option(...JSON_FLAG);
}

function addWritingCommands(program: Command): void {
  const add = commandsIn(program, () => import('./commands/author'));
  withAgentFlags(add('plan [words...]', 'have an agent write stories, from a prose PRD or a sentence')).usage(
    '[options] [prd] [sentence]',
  );
  withAgentFlags(add('spec <idea...>', 'have an agent ask questions, then write a spec')).option(
    '--story <id>',
    'link the spec from this story',
  );
  withAgentFlags(add('split <id>', 'have an agent split a story'));
  withPrdFlag(add('add <title>', 'add a story')).option(
    '--criterion <text>',
    'an acceptance criterion; can be repeated',
    repeatable,
  );
  const convert = commandsIn(program, () => import('./commands/convert'));
  withAgentFlags(convert('convert [prds...]', 'write a Markdown PRD as prd.json')).option(
    '--all',
    'every Markdown PRD',
  );
  const imports = commandsIn(program, () => import('./commands/import'));
  withPrdFlag(imports('import', 'add GitHub issues to a PRD, as stories'))
    .addArgument(new Argument('<source>', 'where the issues are').choices(['github']))
    .argument('[numbers...]', 'issues by number')
    .option('--label <label>', 'open issues with this label; can be repeated', repeatable)
    .option('--milestone <milestone>', 'open issues of this milestone')
    .option('--repo <owner/name>', "another repository than this one's");
  withAgentFlags(add('reconcile [prd]', 'update the design document with what was built'));
  withAgentFlags(add('archive [prd]', 'move a PRD and its progress file to the archive'));
}

function addRunCommands(program: Command): void {
  const run = commandsIn(program, () => import('./commands/run'));
  withRunFlags(run('run [prds...]', 'build stories until none is left'));
  withRunFlags(run('build [n...]', 'run for at most n attempts (default 5)')).usage('[options] [n] [prd]');
  const steer = commandsIn(program, () => import('./commands/steer'));
  steer('watch', 'follow the active run and answer its questions').option(
    '--json',
    "print the run's events as JSON, one per line",
  );
  steer('pause', 'pause after the current attempt');
  withResumeFlags(steer('resume', 'continue after a pause, a usage-limit wait, a stop or a crash'));
  steer('stop', 'stop the run now and keep the unfinished work');
}

function addStoryCommands(program: Command): void {
  const add = commandsIn(program, () => import('./commands/story'));
  withPrdFlag(add('approve <id>', 'accept a story that needs review'));
  withPrdFlag(
    add('reject <id>', 'send back a story that needs review, without starting a run'),
  ).requiredOption(...NOTE_FLAG);
  withPrdFlag(add('retry <id>', 'make a failed or skipped story pending, without starting a run')).option(
    ...NOTE_FLAG,
  );
  withRefineFlags(
    commandsIn(program, () => import('./commands/run'))(
      'refine [id]',
      'do a story again with your note, whatever its state; without an ID, change the whole work',
    ),
  ).requiredOption('--note <text>', 'what should change');
  withPrdFlag(add('skip <id>', 'leave a story out'));
  withPrdFlag(add('revert <id>', "undo a story's code, in a new commit"));
  withPrdFlag(add('restore <id>', 'copy a kept attempt into your files'));
}

function addResultCommands(program: Command): void {
  const add = commandsIn(program, () => import('./commands/show'));
  withPrdFlag(add('log [id]', "show a story's transcripts, or the last run's"));
  withPrdFlag(add('diff <id>', "show a story's changes"));
  withCheckFlag(withAgentFlags(add('prompt <id>', 'show the prompt that would be sent')));
  withPrdFlag(add('report [prd]', 'show how the stories stand and what needs you, in Markdown')).option(
    '--run [id]',
    'show one earlier run instead; without an ID, list them all',
  );
  const merge = commandsIn(program, () => import('./commands/merge'));
  withCheckFlag(
    withPrdFlag(merge('merge [prds...]', 'check and merge the branches of finished PRDs')),
  ).option('--all', 'every finished branch');
  withPrdFlag(
    commandsIn(program, () => import('./commands/pr'))('pr [prd]', 'push the branch and open a pull request'),
  )
    .option('--base <branch>', 'the branch to merge into; by default, the one that the work began on')
    .option('--draft', 'open it as a draft')
    .option('--title <text>', "its title; by default, the PRD's")
    .option('--dry-run', 'print its description, and push nothing')
    .option('-y, --yes', 'create a branch without asking if the work is on one that others share');
  withRefineFlags(
    commandsIn(program, () => import('./commands/run'))(
      'sync [prd]',
      "take in a branch's new commits, conflicts, review comments and failed checks",
    ),
  ).option('--follow', 'repeat until the pull request is merged or closed');
}

function addOtherCommands(program: Command): void {
  program.commandsGroup('More:').helpCommand('help [command]', "show a command's flags");
  withRunFlags(
    commandsIn(program, () => import('./commands/doctor'))(
      'doctor [prds...]',
      'say what would keep a run from starting',
    ),
  );
  commandsIn(program, () => import('./commands/clean'))('clean', 'remove the worktrees and old transcripts')
    .option('--all', "also the last run's, and kept attempts")
    .option('-y, --yes', 'delete kept attempts without asking');
  commandsIn(program, () => import('./commands/lsp'))('lsp', 'start the language server, for other editors')
    .option('--stdio', 'speak over stdin and stdout')
    .option('--clientProcessId <pid>', 'end when this process ends');
}

export function createProgram(): Command {
  const program = new Command('ralph')
    .description(
      'Runs a coding agent on each story of a PRD, checks the work itself, and commits what passes.',
    )
    .version(version)
    .exitOverride()
    .showHelpAfterError('"ralph help" lists the commands, and "ralph help <command>" their flags.');
  for (const add of [
    addPrdCommands,
    addWritingCommands,
    addRunCommands,
    addStoryCommands,
    addResultCommands,
    addOtherCommands,
  ])
    add(program);
  for (const command of program.commands.filter(
    ({ registeredArguments, options }) =>
      registeredArguments[0]?.name() === 'id' && !options.some(({ long }) => long === '--tag'),
  ))
    command.addOption(new Option('--tag <name>', "the story's list in Task Master").hideHelp());
  // A script may pass --yes to every command, also to those that never ask.
  for (const command of program.commands) {
    if (!command.options.some(({ long }) => long === '--yes'))
      command.addOption(new Option('-y, --yes').hideHelp());
  }
  groupHelp(program);
  return program;
}
